// Builds dist/: the server and CLI, the workspace, and the type declarations.
import { rmSync } from 'node:fs';
import { execa } from 'execa';
import { build as buildWeb } from 'vite';
import { transpile } from './transpile.mjs';

rmSync('dist', { recursive: true, force: true });
await Promise.all([
  execa('tsc', ['--emitDeclarationOnly', '--noCheck'], { preferLocal: true, stdio: 'inherit' }),
  transpile('dist'),
  buildWeb({ configFile: 'web/vite.config.ts', logLevel: 'warn' }),
]);
