import { copyFile, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import react from '@vitejs/plugin-react';
import { defineConfig, type Plugin } from 'vite';

const outDir = join(import.meta.dirname, '../dist/web');

const precompress: Plugin = {
  name: 'precompress',
  async writeBundle(_options, bundle) {
    for (const name of Object.keys(bundle).filter((file) => /\.(js|css)$/.test(file))) {
      const path = join(outDir, name);
      const content = await readFile(path);
      await writeFile(`${path}.br`, brotliCompressSync(content));
      await writeFile(`${path}.gz`, gzipSync(content));
    }
  },
};

/** Vite gathers the licences of bundled scripts only. */
const fontLicence: Plugin = {
  name: 'font-licence',
  writeBundle: () =>
    copyFile(
      join(import.meta.dirname, '../node_modules/@fontsource-variable/inter/LICENSE'),
      join(outDir, 'font-license.txt'),
    ),
};

export default defineConfig({
  root: import.meta.dirname,
  base: './',
  plugins: [react(), precompress, fontLicence],
  // The content security policy allows no data: URLs.
  build: { outDir, emptyOutDir: true, assetsInlineLimit: 0, license: { fileName: 'licenses.md' } },
  server: { proxy: { '/v1': process.env.SHIPONCE_URL ?? 'http://127.0.0.1:7400' } },
});
