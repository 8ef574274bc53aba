import { once } from 'node:events';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { entriesOf, tarOf, zipOf } from '../support/archives.js';
import { testServer } from '../support/server.js';
import { filesUnder } from '../support/sources.js';
import { visit } from '../support/visit.js';

const MB = 1024 * 1024;

async function post(server, body, headers, path = '/v1/sources') {
  const response = await fetch(server.url + path, {
    method: 'POST',
    headers: { authorization: `Bearer ${server.token}`, ...headers },
    body,
  });
  return { status: response.status, ...(await response.json()) };
}

function startPost(server, headers) {
  const sending = request(`${server.url}/v1/sources`, {
    method: 'POST',
    headers: { authorization: `Bearer ${server.token}`, ...headers },
  });
  return sending.on('error', () => {});
}

/** A descriptor may close between the listing and this. */
function targetOf(descriptor) {
  try {
    return readlinkSync(descriptor);
  } catch {
    return '';
  }
}

it('takes an archive under any content type, and serves its files at their encoded URLs', async () => {
  const server = await testServer();
  const files = {
    'index.html': 'home',
    'درباره ما.html': 'about',
    '100%.txt': 'all',
    'a#b.txt': 'hash',
    'cafe\u0301.txt': 'café',
  };
  const zip = zipOf(entriesOf(files).map(({ path, body }) => ({ path: `site\\${path}`, body })));
  const { digest } = await post(server, zip);
  for (const type of ['application/x-www-form-urlencoded', 'application/json', 'text/plain', 'application/gzip', '']) {
    expect(await post(server, gzipSync(tarOf(entriesOf(files))), { 'content-type': type })).toMatchObject({
      status: 200,
      digest,
    });
  }
  expect(await post(server)).toMatchObject({ status: 422, code: 'invalid_source' });
  expect(await post(server, 'nonsense', {}, '/v1/sources/blobs')).toMatchObject({ status: 400 });
  expect(await post(server, `${'0'.repeat(64)} 1\nx`, {}, '/v1/sources/blobs')).toMatchObject({
    code: 'hash_mismatch',
  });

  const { body } = await server.api('POST', '/v1/projects/site/publish', { source: { digest } });
  const { url } = await server.finished(body.deployment.id);
  for (const [path, text] of Object.entries(files)) {
    expect((await visit(url, `/${encodeURIComponent(path.normalize())}`)).text).toBe(text);
  }
});

it.skipIf(process.platform !== 'linux')('keeps nothing of an upload whose client drops', async () => {
  const server = await testServer();
  const dataDir = server.env.SHIPONCE_DATA_DIR;
  const descriptors = `/proc/${server.pid}/fd`;
  const spools = () => readdirSync(descriptors).filter((fd) => targetOf(join(descriptors, fd)).includes('/uploads/'));
  const sending = startPost(server);
  sending.write(
    tarOf([
      { path: 'whole', body: 'x' },
      { path: 'part', size: 10 * MB },
    ]),
  );
  await expect.poll(spools).toHaveLength(1);
  sending.destroy();
  await expect.poll(spools).toEqual([]);
  expect([...filesUnder(join(dataDir, 'uploads')), ...filesUnder(join(dataDir, 'blobs'))]).toEqual([]);
  expect((await server.deploy('site', { 'index.html': 'hi' })).status).toBe('succeeded');
});

it.skipIf(process.platform !== 'linux')(
  'under a memory cap, refuses what is past a limit and stores what is larger than the cap',
  async () => {
    const server = await testServer({ NODE_OPTIONS: '--max-old-space-size=128', SHIPONCE_MAX_SOURCE_FILES: '2000' });
    const peakMb = () => Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`, 'utf8'))[1]) / 1024;
    const before = peakMb();

    // Each is answered though its body never comes.
    for (const [headers, start] of [
      [{ 'content-length': 2000 * MB }, Buffer.alloc(1)],
      [{}, tarOf([{ path: 'bomb', size: 5000 * MB }])],
      [{}, tarOf([{ path: 'd/'.repeat(100).concat('f') }])],
    ]) {
      const sending = startPost(server, headers);
      sending.write(start);
      expect((await once(sending, 'response'))[0].statusCode).toBe(413);
      sending.destroy();
    }
    const bomb = zipOf(Array.from({ length: 30 }, (_, n) => ({ path: `${n}`, size: 100 * MB })));
    expect(await post(server, bomb)).toMatchObject({ status: 413, code: 'source_too_large' });
    const headers = Array.from({ length: 2001 }, (_, n) => tarOf([{ path: `${n}` }]).subarray(0, 512));
    expect((await post(server, Buffer.concat(headers))).detail).toContain('more than 2000 files');

    const describing = (entries) => post(server, `{"files":[${'{},'.repeat(entries)}{}]}`, {}, '/v1/sources/manifests');
    expect(await describing(8_000_000)).toMatchObject({ status: 413 });
    expect(await describing(300_000)).toMatchObject({
      status: 400,
      detail: expect.stringMatching(/^files\.0: Each entry/),
    });

    const zeros = gzipSync(Buffer.alloc(MB));
    const large = [gzipSync(tarOf([{ path: 'large', size: 300 * MB }]).subarray(0, 512)), ...Array(301).fill(zeros)];
    expect(await post(server, Buffer.concat(large))).toMatchObject({ status: 200 });
    expect(peakMb() - before).toBeLessThan(250);
  },
);
