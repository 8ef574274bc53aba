import { createHash, randomBytes } from 'node:crypto';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readArchive, writeArchive } from '../../src/backup/archive.js';
import { folder } from '../support/folders.js';

const { signal } = new AbortController();
const hash = (bytes) => createHash('sha256').update(bytes).digest('hex');

async function write(items) {
  const path = join(folder(), 'archive');
  await writeArchive(path, signal, async (add) => {
    for (const [name, chunks] of items) await add(name, chunks);
  });
  return path;
}

async function read(path, skip) {
  const items = [];
  for await (const { name, content } of readArchive(path, signal)) {
    if (name !== skip) items.push([name, hash(await buffer(content))]);
  }
  return items;
}

const hashed = (items) => items.map(([name, chunks]) => [name, hash(Buffer.concat(chunks))]);

test('items come back as written, whatever their names and sizes', async () => {
  const item = fc.tuple(
    fc.stringMatching(/^[a-z0-9]{1,150}(\/[a-z0-9]{1,150})?(\.0|\.10)?$/),
    fc.array(fc.uint8Array()),
  );
  const roundTrip = async (items) => {
    expect(await read(await write(items))).toEqual(hashed(items));
  };
  await fc.assert(fc.asyncProperty(fc.array(item), roundTrip), { seed: 1, numRuns: 25 });
});

test('a large item is one item again, and can be skipped', async () => {
  const large = Array.from({ length: 44 }, (_, index) => Buffer.alloc(2 ** 20, index));
  const items = [
    ['large', large],
    ['small', [Buffer.from('x')]],
  ];
  const path = await write(items);
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect(await read(path)).toEqual(hashed(items));
  expect(await read(path, 'large')).toEqual(hashed(items.slice(1)));
});

test('a cut or a flipped bit never yields other contents', async () => {
  const items = [
    ['a', [randomBytes(3000)]],
    ['b', [randomBytes(3000)]],
  ];
  const path = await write(items);
  const whole = readFileSync(path);
  const damaged = async (at, cut) => {
    writeFileSync(path, cut ? whole.subarray(0, at) : whole.with(at, whole[at] ^ 1));
    const outcome = await read(path).catch(() => 'refused');
    // A few bits of a gzip file mean nothing.
    if (cut || outcome !== 'refused') expect(outcome).toEqual(cut ? 'refused' : hashed(items));
  };
  await fc.assert(fc.asyncProperty(fc.nat(whole.length - 1), fc.boolean(), damaged), { seed: 1, numRuns: 80 });
});

test("a source's error ends the writing", async () => {
  async function* failing() {
    yield 'some';
    throw new Error('The source broke.');
  }
  await expect(write([['a', failing()]])).rejects.toThrow('The source broke.');
});
