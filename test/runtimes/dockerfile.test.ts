import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { forClassicBuilder } from '../../src/runtimes/docker/classic-syntax.js';
import { buildKitFeature, parseDockerfile, printDockerfile } from '../../src/runtimes/docker/dockerfile.js';
import { framedText } from '../../src/runtimes/docker/streams.js';
import { confineDockerfile } from '../../src/runtimes/docker/tenant-dockerfile.js';

const confine = (text, env = {}) => confineDockerfile(parseDockerfile(text), env);
const pieces = (...words) => fc.array(fc.constantFrom(...words), { maxLength: 30 }).map((parts) => parts.join(''));

test.each([
  ['from a\r\n\r\n# note\r\nrun b \\ \r\n  # inside\r\n\r\n  c\r\n', 'FROM a\nRUN b   c\n'],
  ['# escape=`\nFROM a\nRUN dir c:\\\nRUN b `\n c', '# escape=`\nFROM a\nRUN dir c:\\\nRUN b  c\n'],
  ['FROM a\n# escape=`\nRUN b \\\n c \\', 'FROM a\nRUN b  c\n'],
])('%j is read as the engine reads it', (text, printed) => {
  expect(printDockerfile(parseDockerfile(text))).toBe(printed);
});

test('what is printed is one instruction a line, and reads back the same', () => {
  const text = pieces('RUN', 'a', ' ', '\t', '\\', '`', '\n', '\r\n', '#', '\f', '\u0085', '\u00a0', '# escape=`\n');
  const property = fc.property(text, (source) => {
    const parsed = parseDockerfile(source);
    fc.pre(parsed.instructions.every(({ keyword }) => /^\w+$/.test(keyword)));
    expect(parseDockerfile(printDockerfile(parsed))).toMatchObject({
      ...parsed,
      instructions: parsed.instructions.map(({ keyword, rest }) => ({ keyword, rest })),
    });
    for (const { rest } of parsed.instructions) expect(rest.trimEnd().endsWith(parsed.escape)).toBe(false);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test.each([
  ['RUN --mount=type=cache,target=/c make', 'RUN --mount'],
  ['COPY --from=a --link b c', 'COPY --link'],
  ['RUN <<EOF\ntrue\nEOF', 'RUN with a heredoc'],
  ['RUN cat <<1\nnote\n1', 'RUN with a heredoc'],
  ['FROM --platform=$BUILDPLATFORM a', 'BUILDPLATFORM'],
  ['ARG TARGETARCH', 'TARGETARCH'],
  ['RUN npm ci --link && echo $((1 << 2))', undefined],
  ['COPY --chown=1:1 --from=a b c', undefined],
  ['# syntax=docker/dockerfile:1\nFROM --platform=linux/amd64 a', undefined],
])('%j needs BuildKit for %s', (text, feature) => {
  expect(buildKitFeature(parseDockerfile(text))).toBe(feature);
});

describe("another account's Dockerfile", () => {
  test('has every image named in full', () => {
    const text = `ARG V=20 OS\nFROM node:$V-\${OS:-slim} as Build\nCOPY --from=later / /\nFROM scratch AS later\nCOPY --chown=1:1 --from=BUILD / /\nCOPY --from=0 / /\nADD . $HOME`;
    const { dockerfile, images } = confine(text, { V: '22' });
    expect(images).toEqual(['node:22-slim', 'later']);
    expect(printDockerfile(dockerfile)).toContain('FROM node:22-slim AS Build\n');
  });

  test.each([
    'FROM 3f',
    'ARG A=sha256:3f\nFROM $A',
    'FROM "node"',
    'FROM node\nCOPY --from=3f / /',
    'FROM node\nCOPY --from="node" / /',
    'FROM node\nCOPY --chown=1 --fr"om"=node / /',
    'FROM node\nCOPY --from=$A / /',
    'FROM node\nADD http://files.invalid/a /',
    'FROM node\nADD $URL /',
    'FROM node\nADD ["http\\u003a//files.invalid/a","/"]',
    'FROM node\nAD\\\nD http://files.invalid/a /',
    'FROM node\nONBUILD COPY a b',
    'FROM node\nRUN --network=host true',
  ])('is refused for %j', (text) => {
    expect(() => confine(text)).toThrow(expect.objectContaining({ code: 'dockerfile_refused' }));
  });

  test("does without BuildKit's hints", () => {
    const text = `FROM --platform=$BUILDPLATFORM node\nARG TARGETARCH\nRUN --mount=type=cache,target=/c --mount=id=a,type=cache ln --link a\nCOPY --link --chown=1 a b`;
    const { dockerfile } = confineDockerfile(forClassicBuilder(parseDockerfile(text), 'arm64'), {});
    expect(printDockerfile(dockerfile)).toBe('FROM node\nARG TARGETARCH=arm64\nRUN ln --link a\nCOPY --chown=1 a b\n');
  });

  test('is refused, and does not hang, when it is very long', () => {
    const long = ['--a ', ' ', '\\\n', '$', '"', '<<', '#a=\n'].flatMap((piece) =>
      [1900, 30_000, 200_000].map((times) => `FROM node\nCOPY ${piece.repeat(times)}x`),
    );
    for (const text of long)
      expect(() => confineDockerfile(forClassicBuilder(parseDockerfile(`${text}\nONBUILD x`), 'arm64'), {})).toThrow(
        /Dockerfile|options/,
      );
  });
});

test("the engine's framed output is the same text however it is cut", async () => {
  const frame = (bytes) => Buffer.concat([Buffer.from([1, 0, 0, 0, 0, 0, 0, bytes.length]), bytes]);
  const cut = (bytes, size) =>
    Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) => bytes.subarray(at * size, (at + 1) * size));
  const size = fc.integer({ min: 1, max: 20 });
  const property = fc.asyncProperty(fc.string({ unit: 'grapheme' }), size, size, async (text, frameSize, chunkSize) => {
    let read = '';
    for await (const piece of framedText(cut(Buffer.concat(cut(Buffer.from(text), frameSize).map(frame)), chunkSize)))
      read += piece;
    expect(read).toBe(text);
  });
  await fc.assert(property, { seed: 1 });
});
