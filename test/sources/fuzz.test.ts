import { readdirSync, readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { manifestBody } from '../../src/contract/sources.js';
import { ShiponceError } from '../../src/errors/error.js';
import { assemble } from '../../src/sources/assemble.js';
import { contentOf } from '../../src/sources/content.js';
import { checkout } from '../../src/sources/directories.js';
import { decodeManifest, encodeManifest, fileEntry, followLinks } from '../../src/sources/manifest.js';
import { parseManifestRequest } from '../../src/sources/manifest-request.js';
import { cleanPath } from '../../src/sources/paths.js';
import { entriesOf, tarOf, zipOf } from '../support/archives.js';
import { folder } from '../support/folders.js';
import { testSources } from '../support/sources.js';

const limits = { maxUploadMb: 1, maxSourceMb: 1, maxSourceFiles: 100 };
const pathOf = (names, maxLength) =>
  fc.array(fc.constantFrom(...names), { minLength: 1, maxLength }).map((all) => all.join('/'));

async function unlessRefused(work) {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof ShiponceError)) throw error;
  }
}

it('a path is refused, or is clean and stays inside', async () => {
  const piece = fc.constantFrom('/', '\\', '.', '..', 'a', 'C:', '\0', 'e\u0301', '\ud800', ' ', '__proto__', '%2e');
  const paths = fc.oneof(fc.string({ unit: piece }), fc.string({ unit: 'binary' }));
  const property = fc.asyncProperty(paths, async (given) => {
    const path = await unlessRefused(() => cleanPath(given));
    if (!path) return;
    expect(join('/root', path)).toBe(`/root/${path}`);
    expect(path).toBe(path.normalize('NFC'));
    expect(cleanPath(path)).toBe(path);
  });
  await fc.assert(property, { seed: 7, numRuns: 3000 });
});

it('a manifest is refused, or is a folder whose links the system resolves as we do', async () => {
  const blob = join(folder({ blob: 'x' }), 'blob');
  const file = fileEntry(contentOf(Buffer.from('x')));
  const links = fc.array(fc.tuple(pathOf(['a', 'k', 'l'], 2), pathOf(['a', 'b', 'f', 'k', 'l', '..', '.'], 3)), {
    minLength: 1,
    maxLength: 3,
  });
  let accepted = 0;
  const property = fc.asyncProperty(links, async (pairs) => {
    const entries = [
      ...['f', 'a/f', 'a/b/f', 'b/f'].map((path) => [path, file]),
      ...pairs.map(([path, link]) => [path, { link }]),
    ];
    const manifest = await unlessRefused(() => assemble(limits, entries));
    if (!manifest) return;
    accepted++;
    const encoded = encodeManifest(manifest);
    expect(encodeManifest(await assemble(limits, entries.toReversed()))).toEqual(encoded);
    expect(decodeManifest(encoded.toString())).toEqual(manifest);

    const parent = realpathSync(folder());
    const root = join(parent, 'root');
    await checkout({ localPath: async () => blob }, 'account', manifest, root);
    expect(readdirSync(parent)).toEqual(['root']);
    for (const [path, link] of pairs) {
      const real = realpathSync.native(join(root, path));
      expect(real).toBe(`${root}/${followLinks(manifest, path)}`);
      expect(real).toBe(realpathSync.native(`${join(root, path, '..')}/${link}`));
    }
  });
  await fc.assert(property, { seed: 7, numRuns: 1500 });
  expect(accepted).toBeGreaterThan(20);
});

it('a damaged archive is refused with a message, or read with its files intact', async () => {
  const { addArchive, sources } = await testSources();
  const entries = entriesOf({ 'index.html': 'same', 'é/b.txt': 'same' });
  const archives = fc.constantFrom(zipOf(entries), gzipSync(tarOf(entries)));
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 3 });
  const property = fc.asyncProperty(archives, edits, async (archive, changes) => {
    const bytes = Buffer.from(archive);
    for (const [at, value] of changes) bytes[at % bytes.length] = value;
    const added = await unlessRefused(() => addArchive(bytes));
    for (const { hash } of added ? (await sources.manifest('admin', added.digest)).values() : []) {
      expect(readFileSync(await sources.localPath('admin', hash), 'utf8')).toBe('same');
    }
  });
  await fc.assert(property, { seed: 7, numRuns: 300 });
});

it('a manifest request is read just as its schema would read it', async () => {
  const orAnything = (arbitrary) =>
    fc.oneof({ arbitrary, weight: 8 }, { arbitrary: fc.jsonValue({ maxDepth: 1 }), weight: 1 });
  const [path, hash] = [fc.string(), fc.constant('a'.repeat(64))].map(orAnything);
  const entry = fc.oneof(fc.record({ path, hash, size: orAnything(fc.nat()) }), fc.record({ path, link: path }));
  const base = fc.record({ digest: hash, removed: orAnything(fc.array(path, { maxLength: 2 })), count: fc.nat() });
  const members = { files: orAnything(fc.array(entry, { maxLength: 3 })), base: orAnything(base) };
  const property = fc.asyncProperty(orAnything(fc.record(members, { requiredKeys: ['files'] })), async (body) => {
    const text = JSON.stringify(body);
    const read = await unlessRefused(() => parseManifestRequest(Buffer.from(text)));
    expect(read).toEqual(manifestBody.safeParse(JSON.parse(text)).data);
  });
  await fc.assert(property, { seed: 7, numRuns: 500 });
});
