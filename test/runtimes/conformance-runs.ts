import { randomBytes } from 'node:crypto';
import { PassThrough, Readable } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { APP, node, processesWith, shell, testRuntime, workName } from './conformance-rig.js';

/** What every runtime does alike for commands. */
export function runs(settings) {
  test('a run takes input, keeps its streams apart byte for byte, and gives its exit code', async () => {
    const rig = await testRuntime(settings);
    const built = await rig.build(APP);
    rig.log = '';
    async function run(script, input) {
      const got = { stdout: [], stderr: [] };
      const output = async (stream, bytes) => void got[stream].push(bytes);
      const execution = rig.specOf(built, {}, { input: input && Readable.from([input]), output });
      const { code } = await rig.runtime.running.run(execution, shell(script));
      return [code, Buffer.concat(got.stdout).toString('latin1'), Buffer.concat(got.stderr).toString()];
    }
    const bytes = randomBytes(3_000_000);
    const [echoed, unread, none, killed] = await Promise.all([
      run('cat; echo done >&2; exit 3', bytes),
      run('echo early', bytes),
      run('cat'),
      run('kill -9 $$'),
    ]);
    expect([echoed[0], echoed[1] === bytes.toString('latin1'), echoed[2]]).toEqual([3, true, 'done\n']);
    expect([unread, none, killed]).toEqual([
      [0, 'early\n', ''],
      [0, '', ''],
      [137, '', ''],
    ]);
    expect(rig.log).toBe('');
  });

  test('a reader that stalls loses none of what a run wrote just before its end', async () => {
    const rig = await testRuntime(settings);
    const built = await rig.build(APP);
    async function lostOf(size) {
      let read = 0;
      async function output(_stream, bytes) {
        // Longer than an engine keeps the output of a container that has ended.
        if (read === 0) await delay(4000);
        read += bytes.length;
      }
      await rig.runtime.running.run(rig.specOf(built, {}, { output }), shell(`head -c ${size} /dev/zero`));
      return size - read;
    }
    // Some of these end with every buffer on the way full.
    const sizes = [100_000, ...Array.from({ length: 10 }, (_, step) => 1_200_000 + step * 60_000)];
    expect(await Promise.all(sizes.map(lostOf))).toEqual(sizes.map(() => 0));
  });

  test('a run gets a terminal that follows its size and takes keys', async () => {
    const rig = await testRuntime(settings);
    const input = new PassThrough();
    const resizers = [];
    const terminal = { columns: 91, rows: 33, onResize: (listener) => resizers.push(listener) };
    const script = `
      const show = () => console.log(['size', process.stdout.columns, process.stdout.rows, process.stdin.isTTY].join(' '));
      process.stdout.on('resize', show);
      process.on('SIGINT', () => process.exit(9));
      process.stdin.on('data', (line) => console.log('read', String(line).trim()));
      show();`;
    const running = rig.runtime.running.run(
      rig.specOf(await rig.build(APP), {}, { input, terminal }),
      node('-e', script),
    );
    await expect.poll(() => rig.log).toContain('size 91 33 true\r\n');
    resizers[0](120, 40);
    await expect.poll(() => rig.log).toContain('size 120 40');
    input.write("it's\r");
    await expect.poll(() => rig.log).toContain("read it's");
    input.write('\x03');
    expect(await running).toEqual({ code: 9, exit: 'exit code 9' });
  });

  test('a run that is aborted, or ended as a stray by another process, leaves nothing', async () => {
    const rig = await testRuntime(settings);
    const built = await rig.build({
      'hold.js': `process.on('SIGTERM', () => {}); console.log('holding'); for (;;) require('child_process').execSync('sleep 1')`,
    });
    const cancel = new AbortController();
    const holding = [];
    const [aborted, stray, claimed] = [{ terminal: { columns: 80, rows: 24 } }, {}, {}].map((options) => {
      const name = workName();
      const signal = options.terminal ? cancel.signal : undefined;
      // The aborted one's reader takes nothing more.
      const output = () => (holding.push(name) && signal ? new Promise(() => {}) : undefined);
      const execution = rig.specOf(built, {}, { name: `${name}-web`, output, ...options, ...(signal && { signal }) });
      const ended = rig.runtime.running.run(execution, shell(`node hold.js ${name} & wait`)).catch((error) => error);
      return { name, ended };
    });
    await expect.poll(() => new Set(holding).size).toBe(3);

    cancel.abort(new Error('cancelled'));
    expect(await aborted.ended).toMatchObject({ message: 'cancelled' });
    expect(processesWith(`hold.js ${aborted.name}`)).toEqual([]);

    const { running } = await rig.open();
    await running.endStrays(async () => new Set([claimed.name]));
    expect(processesWith(`hold.js ${stray.name}`)).toEqual([]);
    expect(await stray.ended).toMatchObject({ code: 137 });
    expect(processesWith(`hold.js ${claimed.name}`)).not.toEqual([]);
    await running.endStrays(async () => new Set());
    await claimed.ended;
  });
}
