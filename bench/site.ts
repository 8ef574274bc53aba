import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { bin, spawnServer } from '../test/support/server-process.js';
import { visit } from '../test/support/visit.js';
import { alternate, type Row, time } from './measure.js';

const FILES = 5000;

/** A large static site through the whole CLI command: one edit beside rsync, and a first publish at two sizes. */
export default async function (): Promise<Row[]> {
  const scratch = mkdtempSync(join(tmpdir(), 'shiponce-bench-'));
  try {
    const site = makeSite(join(scratch, 'site'), FILES);
    const edit = await withServer(scratch, (server) => oneEdit(scratch, site, server));
    const usual = await withServer(scratch, (server) => firstPublish(site, server));
    const large = await withServer(scratch, (server) =>
      firstPublish(makeSite(join(scratch, 'large'), 10 * FILES), server),
    );
    const tenTimes = (work: string, unit: Row['unit'], key: keyof typeof usual): Row => ({
      work: `first publish of 50,000 files: ${work}`,
      unit,
      ours: large[key],
      peer: { name: '5,000 files', value: usual[key] },
      goal: { atMost: 10 },
    });
    return [edit, tenTimes('whole CLI command', 'ms', 'ms'), tenTimes("server's peak memory", 'MB', 'peakMb')];
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

function makeSite(root: string, files: number): string {
  for (let n = 1; n < files; n++) {
    const folder = join(root, `section-${Math.floor(n / 50)}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `page-${n}.html`), `<p>Page ${n}</p>\n`.repeat(200));
  }
  writeFileSync(join(root, 'index.html'), 'home');
  return root;
}

type Server = { pid: number; publish(site: string): Promise<{ url: string; output: string }> };

async function withServer<T>(scratch: string, work: (server: Server) => Promise<T>): Promise<T> {
  const home = mkdtempSync(join(scratch, 'home-'));
  const server = await spawnServer({ SHIPONCE_DATA_DIR: join(home, 'data') });
  const env = {
    SHIPONCE_URL: server.url,
    SHIPONCE_TOKEN: server.token,
    XDG_CACHE_HOME: home,
    XDG_CONFIG_HOME: home,
    XDG_STATE_HOME: home,
  };
  async function publish(site: string) {
    const { stdout, stderr } = await execa(process.execPath, [bin, 'publish', site, '--project', 'site', '--json'], {
      env,
    });
    return { url: JSON.parse(stdout).deployment.url, output: stderr };
  }
  return work({ pid: server.pid, publish }).finally(() => server.stop());
}

async function oneEdit(scratch: string, site: string, server: Server): Promise<Row> {
  const rsync = () => execa('rsync', ['-a', `${site}/`, join(scratch, 'copy')]);
  await Promise.all([server.publish(site), rsync()]);
  let text = 'edit';
  function edit() {
    // It grows, or rsync would miss a second edit within one second.
    text += '.';
    writeFileSync(join(site, 'index.html'), text);
  }

  const { ours, peer } = await alternate(9, {
    async ours() {
      edit();
      let result: Awaited<ReturnType<Server['publish']>>;
      const ms = await time(async () => {
        result = await server.publish(site);
      });
      if (!result.output.includes('Sent 1 of')) throw new Error(`More than the edit was sent:\n${result.output}`);
      if ((await visit(result.url)).text !== text) throw new Error('The edit is not served.');
      return ms;
    },
    async peer() {
      edit();
      return (await time(rsync)) + (await time(() => execa(process.execPath, ['-e', ''])));
    },
  });
  return {
    work: 'one edited file in a 5,000-file site, whole CLI command',
    unit: 'ms',
    ours,
    peer: { name: 'rsync -a and an empty Node start', value: peer },
    goal: { atMost: 3 },
  };
}

async function firstPublish(site: string, server: Server) {
  const ms = await time(() => server.publish(site));
  const peakMb = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`, 'utf8'))[1]) / 1024;
  return { ms, peakMb };
}
