import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { planApp } from '../../src/plan/plan-app.js';
import { SourceFiles } from '../../src/plan/source-files.js';
import { folder } from '../support/folders.js';

/** Inline files, with objects written as JSON. */
export const asText = (files) =>
  Object.fromEntries(
    Object.entries(files).map(([path, content]) => [
      path,
      typeof content === 'string' ? content : JSON.stringify(content),
    ]),
  );

/** These files as a source. A content of `-> target` is a link. */
export function sourceOf(files, blobs = folder()) {
  const manifest = new Map();
  for (const [path, content] of Object.entries(asText(files))) {
    const hash = createHash('sha256').update(content).digest('hex');
    writeFileSync(join(blobs, hash), content);
    manifest.set(
      path,
      content.startsWith('-> ') ? { link: content.slice(3) } : { hash, size: Buffer.byteLength(content) },
    );
  }
  return new SourceFiles(JSON.stringify([...manifest]), manifest, async (hash) => join(blobs, hash));
}

export const planned = (files, { blobs = folder(), runtime = 'docker', envNames = [], ...context } = {}) =>
  planApp(sourceOf(files, blobs), { runtime, envNames, ...context });

/** The service of an app that must have just one. */
export async function detected(files) {
  const { services } = await planned(files);
  expect(services.map(({ name }) => name)).toEqual(['web']);
  return services[0];
}

/** A server that answers with the value of an expression. */
export const serverSaying = (expression) =>
  `require('http').createServer((request, response) => response.end(String(${expression}))).listen(process.env.PORT, process.env.HOST);`;
