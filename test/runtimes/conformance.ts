import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { APP, evaluate, keeping, node, processesWith, shell, testRuntime, workName } from './conformance-rig.js';
import { runs } from './conformance-runs.js';
import { services } from './conformance-services.js';

const ENV = {
  PLAIN: 'a b',
  ODD: `$HOME "double" 'single' # \\ {{.Node.ID}} {{{ é`,
  PEM: '-----BEGIN KEY-----\nabc\n-----END KEY-----\n',
};

/** What every runtime does alike. */
export function conformance(settings) {
  services(settings);
  runs(settings);

  test('an instance gets its env byte for byte, and any process can find, read and stop it', async () => {
    const rig = await testRuntime(settings);
    const spec = await rig.start(await rig.build(APP), {}, { env: ENV });
    const address = await rig.healthy(spec);
    expect(await evaluate(address, 'process.env')).toMatchObject(ENV);
    expect(await evaluate(address, 'process.env.SHIPONCE_NODE_IMAGE ?? process.env.VITEST')).toBeUndefined();

    const other = await rig.open();
    const state = { name: spec.name, projectId: rig.projectId, running: true, addresses: [address] };
    expect(await other.running.list()).toMatchObject([state]);
    expect(await other.running.inspect(spec.name)).toMatchObject(state);
    await expect
      .poll(async () => (await other.running.listeners(spec.name)).map((each) => each.address))
      .toEqual([address]);
    await evaluate(address, 'console.log("one\\ntwo")');
    await expect.poll(() => rig.output(spec, 2)).toBe('one\ntwo\n');

    const following = new AbortController();
    let followed = '';
    for await (const text of other.running.output(spec.name, { lines: 1, follow: following.signal })) {
      followed += text;
      if (followed === 'two\n') await evaluate(address, 'console.error("three")');
      else following.abort();
    }
    expect(followed).toBe('two\nthree\n');

    await Promise.all([other.running.stop(spec.name, 5), rig.runtime.running.stop(spec.name, 5)]);
    await other.running.stop(spec.name, 5);
    await other.running.stop(workName(), 5);
    expect(await other.running.list()).toEqual([]);
    expect(await other.running.inspect(spec.name)).toBeUndefined();
    await expect(evaluate(address, '1')).rejects.toThrow();
  });

  test('an exit is reported with its code and last output', async () => {
    const rig = await testRuntime(settings);
    const spec = await rig.start(await rig.build(APP));
    const address = await rig.healthy(spec);
    const watching = new AbortController();
    const exited = new Promise((resolve) => {
      const look = () => rig.runtime.running.inspect(spec.name).then((state) => state?.running || resolve(state));
      rig.runtime.running.watch(look, watching.signal);
    });
    await evaluate(address, 'console.error("giving up"); setTimeout(() => process.exit(7), 50); 0');
    expect(await exited.finally(() => watching.abort())).toMatchObject({ running: false, exit: 'exit code 7' });
    expect(await rig.output(spec)).toContain('giving up');
  });

  test('dependencies are installed once per key and project, and steps see the env', async () => {
    const rig = await testRuntime(settings);
    const steps = [shell('echo installing; test ! -e page && echo $RANDOM_ID >installed && echo changed >lock')];
    const plan = (key) => ({
      dependencies: { key, files: ['lock'], steps },
      build: [shell('mkdir -p out/deep && cat installed lock page >out/index.html && printf %s "$ODD" >out/deep/env')],
      outputs: ['dist', 'out'],
    });
    const env = (RANDOM_ID) => ({ env: { ...ENV, RANDOM_ID } });

    expect(await rig.build({ lock: 'lock ', page: 'one' }, plan('a'), env('1'))).toEqual({ files: 'stored' });
    expect(rig.site).toEqual({ 'index.html': '1\nlock one', 'deep/env': ENV.ODD });
    await rig.build({ lock: 'lock ', page: 'two' }, plan('a'), env('2'));
    expect(rig.site['index.html']).toBe('1\nlock two');
    await rig.build({ lock: 'lock ', page: 'two' }, plan('a'), { ...env('3'), projectId: 'another' });
    expect(rig.site['index.html']).toBe('3\nlock two');
    await rig.build({ lock: 'lock ', page: 'two' }, plan('b'), env('4'));
    expect(rig.site['index.html']).toBe('4\nlock two');
  });

  test('builds side by side install once for each key, and each install is kept', async () => {
    const rig = await testRuntime(settings);
    const folders = ['a', 'b', 'c'];
    const files = Object.fromEntries(folders.map((name) => [`${name}/lock`, name]));
    const plan = (cwd) => ({
      dependencies: {
        key: cwd,
        files: [`${cwd}/lock`],
        steps: [{ ...shell('echo "installing $(cat lock)" | tee index.html'), cwd }],
      },
      outputs: [cwd],
    });
    const buildAll = async (names) => {
      await Promise.all(names.map((name) => rig.build(files, plan(name))));
      return (rig.log.match(/^installing \w$/gm) ?? []).sort();
    };
    expect(await buildAll([...folders, 'a'])).toEqual(['installing a', 'installing b', 'installing c']);
    await rig.runtime.artifacts.sweep(keeping({ projectIds: new Set([rig.projectId]) }));
    expect(await buildAll(folders)).toEqual([]);
  });

  test('a build that fails, or leaves no site, says so', async () => {
    const rig = await testRuntime(settings);
    const failing = {
      build: [{ ...shell('printf "caf\\303"; printf "\\251 broke" >&2; exit 3'), label: 'npm run build' }],
    };
    await expect(rig.build(APP, failing)).rejects.toMatchObject({
      code: 'build_failed',
      message: expect.stringMatching(/npm run build.*exit code 3/),
    });
    expect(rig.log).toContain('café broke');
    await expect(rig.build(APP, { build: [shell('true')], outputs: ['dist'] })).rejects.toThrow(
      'no index.html in dist/',
    );
  });

  test('cancelling ends a build whose children ignore SIGTERM', async () => {
    const rig = await testRuntime(settings);
    const marker = workName();
    const stubborn = `process.on('SIGTERM', () => {}); setInterval(() => {}, 1000); console.log('holding ' + 'on')`;
    const cancel = new AbortController();
    const plan = { build: [shell(`trap '' TERM; node hold.js ${marker} & wait`)] };
    const building = rig.build({ 'hold.js': stubborn }, plan, { signal: cancel.signal });
    await expect.poll(() => rig.log).toContain('holding on');
    expect(processesWith(marker)).not.toEqual([]);
    cancel.abort(new Error('cancelled'));
    await expect(building).rejects.toThrow('cancelled');
    expect(processesWith(marker)).toEqual([]);
  });

  test('a volume outlasts instances, takes SIGTERM handlers and release commands, and moves by backup', async () => {
    const rig = await testRuntime(settings);
    const built = await rig.build({ ...APP, 'data/notes': 'seed ' });
    const release = { volume: 'data', start: shell('node app.js; echo ended') };
    await rig.seed(built, release);
    const first = await rig.start(built, release);
    const onSignal = `process.once('SIGTERM', () => setTimeout(() => process.exit(fs.appendFileSync('data/notes', 'stopped ')), 300)); 0`;
    await evaluate(await rig.healthy(first), onSignal);
    await rig.runtime.running.stop(first.name, 30);
    await rig.runtime.running.run(first, shell('printf migrated >>data/notes'));
    expect(await rig.runtime.running.run(first, shell('echo no table; exit 4'))).toEqual({
      code: 4,
      exit: 'exit code 4',
    });
    expect(rig.log).toContain('no table');

    const volume = await buffer(await rig.runtime.volumes.export({ id: rig.projectId, projectId: rig.projectId }));
    const artifact = await buffer(await rig.runtime.artifacts.export(built.artifact));
    await rig.runtime.volumes.remove({ id: rig.projectId, projectId: rig.projectId });
    await rig.runtime.artifacts.sweep(keeping());
    expect(await rig.runtime.volumes.export({ id: rig.projectId, projectId: rig.projectId })).toBeUndefined();
    await expect(rig.start(built)).rejects.toThrow(/image|files/);

    await rig.runtime.volumes.import({ id: rig.projectId, projectId: rig.projectId }, Readable.from([volume]));
    await rig.runtime.artifacts.import(built.artifact, Readable.from([artifact]));
    const address = await rig.healthy(await rig.start(built, release));
    expect(await buffer(await rig.runtime.volumes.export({ id: rig.projectId, projectId: rig.projectId }))).toSatisfy(
      (tar) => tar.includes('seed stopped migrated'),
    );
    const append = `fs.appendFileSync('data/notes', '!'); fs.writeFileSync('data/new', ''); fs.readFileSync('data/notes', 'utf8')`;
    expect(await evaluate(address, append)).toBe('seed stopped migrated!');
  });

  test('a sweep keeps what is in use, instances and other installations, and a stop ends an app whose event loop is blocked', async () => {
    const [rig, stranger] = await Promise.all([testRuntime(settings), testRuntime(settings)]);
    const name = workName();
    const [live, old, claimed, foreign] = await Promise.all([
      rig.build(APP),
      rig.build(APP),
      rig.build(APP, {}, { name }),
      stranger.build(APP),
    ]);
    const spec = await rig.start(live, { volume: 'data' });
    const address = await rig.healthy(spec);
    await rig.runtime.artifacts.sweep(
      keeping({ artifacts: new Set([live.artifact]), work: new Set([name]), projectIds: new Set([rig.projectId]) }),
    );

    const check = ({ runtime, specOf }, built) => runtime.running.run(specOf(built), node('--check', 'app.js'));
    await Promise.all([check(rig, live), check(rig, claimed), check(stranger, foreign)]);
    expect(await Promise.all([live, old].map(({ artifact }) => rig.runtime.artifacts.has(artifact)))).toEqual([
      true,
      false,
    ]);
    await expect(check(rig, old)).rejects.toThrow(/image|files/);
    expect(await evaluate(address, `process.on('SIGTERM', () => { for (;;); }); 'alive'`)).toBe('alive');
    await rig.runtime.running.stop(spec.name, 0.2);
    await expect(evaluate(address, '1')).rejects.toThrow();
  });
}
