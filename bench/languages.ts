import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { goServer } from '../test/plan/languages/apps.js';
import { freePort } from '../test/support/ports.js';
import { spawnServer } from '../test/support/server-process.js';
import { publishing, ROUNDS, until } from './languages/contenders.js';
import { alternate, type Row, time } from './measure.js';

/** A one-line edit to a FastAPI and a Node app in containers, and to a Go app on the process runtime. Needs root and Go. */
export default async function (): Promise<Row[]> {
  const scratch = mkdtempSync(join(tmpdir(), 'shiponce-bench-'));
  try {
    const withImages = join(import.meta.dirname, '../test/support/with-language-images');
    const script = join(import.meta.dirname, 'languages/in-containers.ts');
    const ms = JSON.parse(
      (await execa(withImages, ['--swarm', process.execPath, '--import', 'tsx', script, scratch])).stdout,
    );
    const go = await goEdits(scratch);
    const row = (work: string, ours: number, name: string, value: number, atMost?: number): Row => ({
      work,
      unit: 'ms',
      ours,
      peer: { name, value },
      goal: atMost ? { atMost } : undefined,
    });
    return [
      row('one-line edit to a FastAPI app, until served', ms.fastapi, 'docker build and a Swarm update', ms.swarm, 0.5),
      row('one-line edit to a Go app, until served', go.ours, 'a warm go build and its start', go.bare, 1.2),
      row('one-line edit to a Node app, on a full and a small image', ms.node, 'on one image', ms.nodeOnOne, 1.05),
      row('the same, with a build step', ms.built, 'on one image', ms.builtOnOne),
    ];
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

async function goEdits(scratch: string) {
  const filesOf = (version: string) => ({ 'go.mod': 'module example.com/app\n', 'main.go': goServer(version) });
  const cwd = join(scratch, 'go');
  mkdirSync(cwd);
  async function bare(round: number): Promise<number> {
    const version = `bare ${round} ${Date.now()}`;
    for (const [path, text] of Object.entries(filesOf(version))) writeFileSync(join(cwd, path), text);
    const PORT = String(await freePort());
    let app: ReturnType<typeof execa> | undefined;
    return time(async () => {
      await execa('go', ['build', '-o', 'app', '.'], { cwd });
      app = execa('./app', { cwd, env: { HOST: '127.0.0.1', PORT }, reject: false });
      await until(async () => (await (await fetch(`http://127.0.0.1:${PORT}`)).text()) === version);
    }).finally(() => app?.kill());
  }
  const server = await spawnServer({ SHIPONCE_DATA_DIR: join(scratch, 'go-data'), SHIPONCE_RUNTIME: 'process' });
  try {
    return await alternate(ROUNDS, { ours: publishing(server, 'go', filesOf), bare });
  } finally {
    await server.stop();
  }
}
