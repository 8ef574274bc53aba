import { once } from 'node:events';
import { connect } from 'node:net';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { page } from '../support/accounts.js';
import { testServer } from '../support/server.js';

test('a publish whose client hung up before it was recorded can still be read', async () => {
  const server = await testServer();
  await server.deploy('shop', page('one'));
  const body = JSON.stringify({ source: { files: page('two') } });
  const head = `POST /v1/projects/shop/publish HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${server.token}\r\nContent-Type: application/json\r\nContent-Length: ${body.length}`;
  const lock = new Sqlite(join(server.env.SHIPONCE_DATA_DIR, 'shiponce.db'), { timeout: 30_000 });
  lock.exec('begin immediate');
  const socket = connect(Number(server.env.SHIPONCE_API_PORT), '127.0.0.1').resume();
  await once(socket.end(`${head}\r\n\r\n${body}`), 'close');
  lock.exec('rollback').close();

  const history = async () => (await server.api('GET', '/v1/projects/shop/deployments')).body;
  await expect.poll(history).toMatchObject({ deployments: [{ startedBy: { address: 'unknown' } }, { number: 1 }] });
});
