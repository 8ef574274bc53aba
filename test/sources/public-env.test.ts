import { parse } from 'dotenv';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { walk } from '../../src/clients/folder/walk.js';
import { selectFiles } from '../../src/clients/sdk/upload/select.js';
import { publicPartOf } from '../../src/files/public-env.js';
import { entriesOf, tarOf, zipOf } from '../support/archives.js';
import { cliUser } from '../support/cli.js';
import { folder } from '../support/folders.js';
import { sharedServer } from '../support/shared-server.js';
import { visit } from '../support/visit.js';

const server = sharedServer();
const PUBLIC = 'VITE_URL="https://a.test/#b"\nNEXT_PUBLIC_N=1\n';
const app = {
  'package.json': JSON.stringify({ scripts: { build: 'mkdir dist && cat .env* > dist/index.html' } }),
  '.gitignore': '.env*',
  '.env': [
    '\ufeffVITE_URL="https://a.test/#b" # hidden',
    'TOKEN=hidden',
    'KEY="hidden\r\nVITE_INSIDE=hidden"',
    'export NEXT_PUBLIC_N = 1',
    'VITE_CLIENT_SECRET=hidden',
    'VITE_PAY=sk_live_hidden',
    'VITE_DB=postgres://me:hidden@db/app',
    'VITE_UNCLOSED="a',
    'OTHER="hidden"',
  ].join('\r\n'),
  '.env.local': 'TOKEN=hidden',
  '.env.development': 'VITE_URL=hidden',
};

test('the build of a folder gets the public variables of its env files, and nothing else of them', async () => {
  const cli = cliUser({ SHIPONCE_URL: server.url, SHIPONCE_TOKEN: server.token });
  const { deployment } = await cli.json(['publish', folder(app), '--project', 'folder']);
  expect((await visit(deployment.url)).text).toBe(PUBLIC);
});

test.each([
  ['tar', tarOf],
  ['zip', zipOf],
])('so does that of a %s', async (name, pack) => {
  const body = await pack(entriesOf(app).map((entry) => ({ ...entry, path: `app/${entry.path}` })));
  const headers = { authorization: `Bearer ${server.token}`, 'content-type': 'application/octet-stream' };
  const { digest, notes } = await (await fetch(`${server.url}/v1/sources`, { method: 'POST', headers, body })).json();
  expect(notes[0]).toMatch(/^\.env was left out but for its public variables/);
  const started = await server.api('POST', `/v1/projects/${name}/publish`, { source: { digest } });
  expect((await visit((await server.finished(started.body.deployment.id)).url)).text).toBe(PUBLIC);
});

test('so does that of files from a browser, unless .shiponceignore lists the file', async () => {
  const select = async (files) => {
    const given = Object.entries(files).map(([path, text]) => ({ path: `app/${path}`, file: new Blob([text]) }));
    return (await selectFiles(given)).files.filter(({ path }) => path.startsWith('.env'));
  };
  const [only, ...others] = await select(app);
  expect([only.path, await only.content.text(), others]).toEqual(['.env', PUBLIC, []]);
  const listed = { ...app, '.shiponceignore': '.env' };
  expect([await select(listed), (await walk(folder(listed))).parts.size]).toEqual([[], 0]);
});

test('no text makes a private variable public', () => {
  const piece = fc.constantFrom(
    'VITE_A=',
    '\nVITE_B=',
    '\nTOKEN=hidden\n',
    '"',
    "'",
    '`',
    '\\',
    '#',
    ' ',
    'x',
    '\n',
    '\r\n',
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 20 }), (pieces) => {
      const part = publicPartOf(pieces.join(''));
      expect(part).not.toContain('hidden');
      expect(Object.keys(parse(part)).filter((name) => !name.startsWith('VITE_'))).toEqual([]);
    }),
    { seed: 1, numRuns: 500 },
  );
});
