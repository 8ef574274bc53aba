import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { bundleCli } from './bundle-cli.mjs';

/** Turns `src/` into runnable JavaScript, file for file, without checking types. */
export async function transpile(outdir) {
  await build({
    entryPoints: ['src/**/*.ts', 'src/**/*.tsx'],
    outbase: 'src',
    outdir,
    format: 'esm',
    platform: 'node',
    target: 'node20.19',
    logLevel: 'error',
  });
  await bundleCli(outdir);
  chmodSync(join(outdir, 'cli/main.js'), 0o755);
}
