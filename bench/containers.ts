import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import type { Row } from './measure.js';

/** A one-line edit to an Express app on the docker runtime, beside bare Docker and a Swarm update. Needs root. */
export default async function (): Promise<Row[]> {
  const scratch = mkdtempSync(join(tmpdir(), 'shiponce-bench-'));
  try {
    await packExpress(scratch);
    const withEngines = join(import.meta.dirname, '../test/support/with-engines');
    const script = join(import.meta.dirname, 'containers/edit.ts');
    const argv = ['--swarm', process.execPath, '--import', 'tsx', script, scratch];
    const ms = JSON.parse((await execa(withEngines, argv)).stdout);
    const rows = (work: string, ours: number): Row[] => [
      { work, unit: 'ms', ours, peer: { name: 'docker build and run', value: ms.bare }, goal: { atMost: 1.5 } },
      {
        work,
        unit: 'ms',
        ours,
        peer: { name: 'docker build and a Swarm update', value: ms.swarm },
        goal: { atMost: 0.5 },
      },
    ];
    return [
      ...rows('one-line edit to an Express app, until served', ms.node),
      ...rows('the same, with its own Dockerfile', ms.dockerfile),
    ];
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** The engines have no route to a registry, so Express goes in as one tarball with its dependencies. */
async function packExpress(scratch: string): Promise<void> {
  const cwd = join(scratch, 'download');
  mkdirSync(cwd);
  await execa('npm', ['install', '--prefix', cwd, '--install-strategy=shallow', '--no-audit', 'express@5']);
  const manifest = join(cwd, 'node_modules/express/package.json');
  const json = JSON.parse(readFileSync(manifest, 'utf8'));
  writeFileSync(manifest, JSON.stringify({ ...json, bundleDependencies: Object.keys(json.dependencies) }));
  await execa('tar', ['-czf', join(scratch, 'express.tgz'), '-C', join(cwd, 'node_modules'), 'express']);
}
