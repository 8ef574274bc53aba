import { randomBytes } from 'node:crypto';
import { chmodSync, linkSync, readFileSync, readlinkSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { execa } from 'execa';
import { describe, expect, it } from 'vitest';
import { entriesOf, tarOf, zipOf } from '../support/archives.js';
import { folder } from '../support/folders.js';
import { ACCOUNT, filesUnder, testSources } from '../support/sources.js';

const site = { 'index.html': 'home', 'css/site.css': 'css', 'درباره ما.html': 'about', '100%.txt': '', 'a#b.txt': '#' };
const formats = { tar: tarOf, 'tar.gz': (entries) => gzipSync(tarOf(entries)), zip: zipOf };
const renamed = (rename) => entriesOf(site).map(({ path, body }) => ({ path: rename(path), body }));
const symlink = (path, linkpath) => ({ path, linkpath, type: 'SymbolicLink' });

describe.each(Object.entries(formats))('a %s', (_name, pack) => {
  it('gives the digest of the clean folder, however it is wrapped, littered or spelled', async () => {
    const { sources, addArchive } = await testSources();
    const digest = await sources.addFiles(ACCOUNT, site);
    const junk = entriesOf({
      '__MACOSX/My Site/._index.html': 'x',
      '.DS_Store': 'x',
      'My Site/Thumbs.db': 'x',
      'My Site/Icon\r': '',
    });
    for (const entries of [
      entriesOf(site).reverse(),
      renamed((path) => `./${path}`),
      [...junk, ...renamed((path) => `My Site/${path}`)],
      renamed((path) => `site/site/${path}`.replaceAll('/', '\\')),
      [{ path: 'site\\css\\' }, ...renamed((path) => `site/${path}`)],
    ]) {
      expect(await addArchive(pack(entries))).toEqual({ digest, notes: [] });
    }
  });

  it('keeps a lone folder whose name matters', async () => {
    const { addArchive, contents } = await testSources();
    for (const path of ['.well-known/security.txt', 'site/.well-known/security.txt']) {
      const { digest } = await addArchive(pack([{ path, body: 'x' }]));
      expect(await contents(digest)).toEqual({ '.well-known/security.txt': 'x' });
    }
  });

  it('leaves out node_modules, .git and .env, and says so', async () => {
    const { addArchive, contents, keys } = await testSources();
    const files = {
      'app/package.json': '{}',
      'app/.env': 'K=1',
      'app/.git/HEAD': 'h',
      'app/a/node_modules/b/c.js': 'c',
    };
    const { digest, notes } = await addArchive(pack(entriesOf(files)));
    expect(await contents(digest)).toEqual({ 'package.json': '{}' });
    expect(notes).toEqual(['Left out: .git, node_modules.', expect.stringMatching(/shiponce env import \.env$/)]);
    expect(await keys()).toHaveLength(2);
  });

  it.each([
    [['../evil'], 'invalid_source', '../evil'],
    [['a\\..\\..\\evil'], 'invalid_source', 'outside'],
    [['/etc/evil'], 'invalid_source', '/etc/evil'],
    [['C:\\evil'], 'invalid_source', 'outside'],
    [['a', 'a/b'], 'invalid_source', 'also the folder'],
    [['caf\u00e9', 'cafe\u0301'], 'invalid_source', 'twice'],
    [[`${'d/'.repeat(70)}f`], 'source_too_large', 'levels deep'],
    [['n'.repeat(256)], 'source_too_large', '255 bytes'],
    [[...'abcdefghijk'].map((name) => `d/${name}`), 'source_too_large', 'SHIPONCE_MAX_SOURCE_FILES'],
  ])('refuses bad names (case %#) and stores nothing', async (paths, code, cause) => {
    const { addArchive, config } = await testSources({ SHIPONCE_MAX_SOURCE_FILES: '10' });
    const archive = pack(['index.html', ...paths].map((path) => ({ path, body: 'x' })));
    await expect(addArchive(archive)).rejects.toMatchObject({ code, message: expect.stringContaining(cause) });
    expect(filesUnder(config.dataDir)).toEqual([]);
  });

  it('is refused wherever it is cut short', async () => {
    const { addArchive, keys } = await testSources();
    const whole = pack(entriesOf({ ...site, 'big.bin': randomBytes(3000) }));
    const complete = pack === tarOf ? whole.length - 512 : whole.length;
    for (let length = 0; length < complete; length += 128) {
      await expect(addArchive(whole.subarray(0, length)), `${length}`).rejects.toMatchObject({
        code: 'invalid_source',
      });
    }
    expect(await keys()).toEqual([]);
  });

  it('is read the same however its bytes are split', async () => {
    const { sources, contents } = await testSources();
    const files = { 'index.html': 'x'.repeat(2000), [`${'é'.repeat(100)}/${'ü'.repeat(100)}`]: 'long' };
    const bytes = pack(entriesOf(files));
    const body = Readable.from(Array.from(bytes, (byte) => Buffer.of(byte)));
    expect(await contents((await sources.addArchive(ACCOUNT, { body })).digest)).toEqual(files);
  });
});

it.each([
  ['tar', '-cf', '-', 'site'],
  ['tar', '--format=pax', '-czf', '-', '-C', 'site', '.'],
  ['zip', '-qry', '../site.zip', 'site'],
])('keeps the links, hard links and run bits of `%s %s`', async (program, ...args) => {
  const { sources, addArchive } = await testSources();
  const root = join(folder({ 'in/site/run.sh': 'run', 'in/site/docs/cafe\u0301.html': 'café' }), 'in');
  chmodSync(join(root, 'site/run.sh'), 0o755);
  linkSync(join(root, 'site/run.sh'), join(root, 'site/again.sh'));
  symlinkSync('docs', join(root, 'site/latest'));
  symlinkSync('latest/cafe\u0301.html', join(root, 'site/index.html'));
  const { stdout } = await execa(program, args, { cwd: root, encoding: 'buffer', stripFinalNewline: false });
  const { digest } = await addArchive(
    program === 'zip' ? readFileSync(join(root, '../site.zip')) : Buffer.from(stdout),
  );

  expect(await sources.addDirectory(ACCOUNT, join(root, 'site'))).toBe(digest);
  const copy = folder();
  await sources.checkout(ACCOUNT, await sources.manifest(ACCOUNT, digest), copy);
  expect(readlinkSync(join(copy, 'index.html'))).toBe('docs/caf\u00e9.html');
  expect(readFileSync(join(copy, 'latest/caf\u00e9.html'), 'utf8')).toBe('café');
  expect(statSync(join(copy, 'again.sh')).mode & 0o777).toBe(0o755);
  expect(statSync(join(copy, 'index.html')).mode & 0o777).toBe(0o644);
});

it.each([
  ['outside', [symlink('bad', '../secret')]],
  ['outside', [symlink('bad', '/etc/passwd')]],
  ['outside', [{ path: 'b/x' }, symlink('a/deep/up', '../../b'), symlink('bad', 'a/deep/up/../../x')]],
  ['missing', [symlink('bad', 'nowhere')]],
  ['missing', [{ path: '.env' }, symlink('bad', '.env')]],
  ['missing', [{ path: 'bad', type: 'Link', linkpath: 'nowhere' }]],
  ['loop', [symlink('bad', 'bad2'), symlink('bad2', 'bad')]],
  ['loop', [symlink('a/bad', '..')]],
  ['also the folder', [{ path: 'a/x' }, symlink('bad', 'a'), { path: 'bad/through' }]],
  ['pipe', [{ path: 'bad', type: 'FIFO' }]],
])('names a link or special file: %s', async (cause, entries) => {
  const { addArchive } = await testSources();
  const refusal = addArchive(tarOf([{ path: 'index.html' }, ...entries]));
  await expect(refusal).rejects.toThrow(new RegExp(`bad.*${cause}`));
});

it('reads zip names in the old DOS code page, and keeps names that JavaScript treats specially', async () => {
  const { addArchive, contents } = await testSources();
  const paths = [Buffer.from('caf\x82.html', 'latin1'), '__proto__', 'constructor/toString'];
  const { digest } = await addArchive(zipOf(paths.map((path) => ({ path, body: 'x' }))));
  expect(Object.keys(await contents(digest))).toEqual(['café.html', '__proto__', 'constructor/toString']);
});

it.each([
  ['checksum', zipOf([{ path: 'a', body: 'x', checksum: 1 }])],
  ['damaged', zipOf([{ path: 'a', body: Buffer.alloc(1e6), size: 10 }])],
  ['too many bytes', zipOf([{ path: 'a', body: Buffer.alloc(1e6), size: 5e5 }])],
  ['encrypted', zipOf([{ path: 'a', body: 'x', flags: 1 }])],
  ['MAX_SOURCE_MB', zipOf([{ path: 'a', size: 4e9 }])],
  ['MAX_SOURCE_MB', tarOf([{ path: 'a', size: 8e9 }])],
  ['MAX_SOURCE_MB', gzipSync(Buffer.concat([tarOf([{ path: 'a' }]), Buffer.alloc(3e6)]))],
  ['MAX_UPLOAD_MB', Buffer.concat([tarOf([{ path: 'a' }]), Buffer.alloc(3e6)])],
  ['not a tar', Buffer.from('{"files":{}}'.repeat(100))],
  ['not a tar', gzipSync(gzipSync(tarOf([{ path: 'a', body: randomBytes(2000) }])))],
])('refuses a bad archive: %s', async (cause, archive) => {
  const { addArchive } = await testSources({
    SHIPONCE_MAX_SOURCE_MB: '2',
    SHIPONCE_MAX_SOURCE_FILES: '10',
    SHIPONCE_MAX_UPLOAD_MB: '2',
  });
  await expect(addArchive(archive)).rejects.toMatchObject({
    name: 'ShiponceError',
    message: expect.stringContaining(cause),
  });
});

it("holds an account's unfinished uploads to a shared allowance", async () => {
  const { sources, addArchive } = await testSources({ limit: 2e6 });
  const archive = (size) => tarOf([{ path: 'a', body: Buffer.alloc(size) }]);
  await expect(addArchive(archive(6e6))).rejects.toMatchObject({ code: 'storage_limit_reached' });

  async function* interrupted() {
    yield archive(5e6).subarray(0, 4e6);
    await expect(addArchive(archive(1.5e6))).rejects.toMatchObject({ code: 'storage_unavailable' });
  }
  await expect(sources.addArchive(ACCOUNT, { body: interrupted() })).rejects.toThrow('cut short');
  expect(await addArchive(archive(1.5e6))).toHaveProperty('digest');
});
