import { join, relative, resolve } from 'node:path';
import { build } from 'esbuild';

/** What the CLI loads on demand from other layers, such as the server, stays in its own files. */
const otherLayers = {
  name: 'other-layers',
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\./ }, ({ kind, path, resolveDir }) => {
      const file = relative('src', resolve(resolveDir, path)).replaceAll('\\', '/');
      if (kind === 'dynamic-import' && !/^clients\/(cli|sdk)\//.test(file))
        return { path: `../${file}`, external: true };
    });
  },
};

/** Joins the command line and the SDK into one file, as Node spends a millisecond on each module that it loads. */
export const bundleCli = (outdir) =>
  build({
    entryPoints: ['src/clients/cli/main.ts'],
    outfile: join(outdir, 'cli/main.js'),
    bundle: true,
    packages: 'external',
    plugins: [otherLayers],
    format: 'esm',
    platform: 'node',
    target: 'node20.19',
    logLevel: 'error',
  });
