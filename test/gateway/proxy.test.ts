import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { Agent } from 'node:http';
import { connect, createServer } from 'node:net';
import { PassThrough, Readable } from 'node:stream';
import { buffer, text } from 'node:stream/consumers';
import { Worker } from 'node:worker_threads';
import { deflateSync, gzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test } from 'vitest';
import { echoApp, manualApp, testApp, testWorker } from '../support/gateway.js';
import { freePort } from '../support/ports.js';

async function fronting(app, settings) {
  const gateway = await testWorker(settings);
  gateway.app([app.address]);
  return { ...gateway, seen: async (path, options) => JSON.parse((await gateway.get(path, options)).text) };
}

describe('headers', () => {
  test("a visitor's forwarding headers are replaced, and hop-by-hop ones dropped", async () => {
    const gateway = await fronting(await echoApp());
    const forged = ['x-forwarded-for', 'X_Forwarded_For', 'x-forwarded-prefix', 'forwarded', 'x-real-ip', 'proxy'];
    const hops = ['x-hop', 'te', 'keep-alive', 'proxy-authorization', 'true-client-ip', 'x-forwarded-proto'];
    const headers = Object.fromEntries([...forged, ...hops].map((name) => [name, 'forged']));
    const seen = await gateway.seen('//a/../b%2F?c', {
      host: 'App.localhost:8080',
      headers: { ...headers, connection: 'close, X-Hop, X-Forwarded-For', 'X-Twice': ['1', '2'], via: '1.1 cdn' },
    });
    expect(seen.url).toBe('//a/../b%2F?c');
    expect(seen.rawHeaders.join()).toContain('X-Twice,1,X-Twice,2');
    expect(seen.headers).toEqual({
      host: 'App.localhost:8080',
      'x-twice': '1, 2',
      'x-forwarded-for': '127.0.0.1',
      'x-real-ip': '127.0.0.1',
      'x-forwarded-host': 'App.localhost:8080',
      'x-forwarded-proto': 'http',
      'x-forwarded-port': '8080',
      via: '1.1 cdn, 1.1 shiponce',
    });
  });

  test('trusted proxies are believed, and no further', async () => {
    const gateway = await fronting(await echoApp(), { trustedProxies: ['127.0.0.1', '10.0.0.0/8'] });
    const headers = { 'x-forwarded-for': '192.0.2.66, 203.0.113.9:4000, 10.1.1.1', 'x-forwarded-proto': 'https' };
    expect((await gateway.seen('/', { headers })).headers).toMatchObject({
      'x-forwarded-for': '203.0.113.9',
      'x-forwarded-proto': 'https',
      'x-forwarded-port': '443',
    });
    expect((await gateway.seen('/', { headers: { 'x-forwarded-for': '<b>' } })).headers['x-real-ip']).toBe('127.0.0.1');
  });

  test("an app's hop-by-hop headers are dropped, and its cookies stay its own", async () => {
    const disposition = Buffer.from('attachment; filename="é€.txt"').toString('latin1');
    const cookies = ['localhost', '.other.localhost', 'example.com', 'app.localhost', 'shop.example.org'];
    const app = await testApp(({ socket }) => {
      const head = ['HTTP/1.1 103 Early Hints', '', 'HTTP/1.1 201 Created', 'X-Hop: 1', 'Connection: x-hop, close'];
      const fields = cookies.map((scope) => `Set-Cookie: a=1; Domain=${scope}; HttpOnly`);
      const last = ['Content-Length: 2', `Content-Disposition: ${disposition}`, '', 'ok'];
      socket.end([...head, ...fields, ...last].join('\r\n'), 'latin1');
    });
    const gateway = await testWorker({ apiDomain: 'api.example.com' });
    gateway.app([app.address], { hosts: ['app.localhost', 'example.com', 'shop.example.org'] });
    const { status, headers, text } = await gateway.get('/');
    expect([status, text, headers['x-hop'], headers['content-disposition']]).toEqual([
      201,
      'ok',
      undefined,
      disposition,
    ]);
    expect(headers['set-cookie']).toEqual([
      ...Array(3).fill('a=1; HttpOnly'),
      'a=1; Domain=app.localhost; HttpOnly',
      'a=1; Domain=shop.example.org; HttpOnly',
    ]);
  });

  test('odd requests are served or refused, and never echoed', async () => {
    const gateway = await fronting(await echoApp());
    const send = (line, ...fields) => gateway.raw([line, ...fields, 'Connection: close', '', ''].join('\r\n'));
    expect(await send('GET http://app.localhost/a?b HTTP/1.1', 'Host: other')).toContain('"url":"/a?b"');
    expect(await send('GET / HTTP/1.0', 'Host: app.localhost.')).toMatch(/^HTTP\/1.1 200/);
    expect(await send('GET / HTTP/1.0')).toMatch(/^HTTP\/1.1 400/);
    expect(await send('OPTIONS * HTTP/1.1', 'Host: app.localhost')).toMatch(/^HTTP\/1.1 400/);
    expect(await send('GET / HTTP/1.1', 'Host: app.localhost', 'Host: other')).toMatch(/^HTTP\/1.1 400/);
    expect(await send('POST / HTTP/1.1', 'Host: app.localhost', 'Transfer-Encoding: gzip, chunked')).toMatch(
      /^HTTP\/1.1 501/,
    );
    expect(await send('GET /<script> HTTP/1.1', 'Host: <script>')).toMatch(/^HTTP\/1.1 400(?!.*<script>)/s);
    expect(await send('GET /<script> HTTP/1.1', 'Host: none.localhost')).toMatch(/^HTTP\/1.1 404(?!.*<script>)/s);

    const h2c = { connection: 'Upgrade, HTTP2-Settings', upgrade: 'h2c', 'http2-settings': '' };
    const seen = await gateway.seen('/', { method: 'POST', body: 'kept', headers: h2c });
    expect([seen.body, seen.headers.upgrade]).toEqual(['kept', undefined]);
    expect((await gateway.seen('/', { method: 'PUT', body: 'x', headers: { expect: '100-continue' } })).body).toBe('x');
  });
});

describe('bodies', () => {
  test('pipelined requests are answered in order', async () => {
    const gateway = await fronting(await echoApp());
    const post = (body, more = '') =>
      `POST / HTTP/1.1\r\nHost: app.localhost\r\nContent-Length: 1\r\n${more}\r\n${body}`;
    const answers = await gateway.raw(post(1) + post(2) + post(3, 'Connection: close\r\n'));
    expect(answers.match(/(?<="body":")\d/g)).toEqual(['1', '2', '3']);
  });

  test('an upload that is broken off does not look whole to the app', async () => {
    const app = await manualApp();
    const body = new PassThrough();
    body.write('half');
    const leaving = new AbortController();
    const left = (await fronting(app)).get('/', { method: 'POST', body, signal: leaving.signal }).catch(() => {});
    const upload = text((await app.next()).req);
    leaving.abort();
    await Promise.all([left, expect(upload).rejects.toThrow('aborted')]);
  });

  test('are streamed both ways as they are sent', async () => {
    const gateway = await fronting(await testApp((request, response) => request.pipe(response)));
    const body = new PassThrough();
    body.write('one');
    const response = await gateway.open('/', { method: 'POST', body });
    expect(String(await once(response, 'data'))).toBe('one');
    body.end('two');
    expect(await text(response)).toBe('two');
  });

  test('a visitor who stops reading stops the app, and then gets every byte', async () => {
    const chunk = randomBytes(2 ** 20);
    const [sent, got] = [createHash('sha1'), createHash('sha1')];
    let [produced, limit] = [0, 300];
    const source = function* () {
      for (; produced < limit; produced++) yield sent.update(chunk) && chunk;
    };
    const app = await testApp((_, response) => Readable.from(source(), { objectMode: false }).pipe(response));
    const response = await (await fronting(app)).open('/');
    const looks = [];
    await expect.poll(() => looks.push(produced) && looks.at(-5) === produced).toBe(true);
    expect(produced).toBeLessThan(limit);
    limit = produced + 2;
    for await (const data of response) got.update(data);
    expect(got.digest('hex')).toBe(sent.digest('hex'));
  });

  test('an answer that ends with its connection arrives whole', async () => {
    const bytes = randomBytes(300_000);
    const app = await testApp(({ socket, url }) => {
      const length = url === '/sized' ? `Content-Length: ${bytes.length}\r\n` : '';
      socket.end(Buffer.concat([Buffer.from(`HTTP/1.0 200 OK\r\n${length}\r\n`), bytes]));
    });
    const gateway = await fronting(app);
    for (const path of ['/', '/sized']) expect((await gateway.get(path)).bytes.equals(bytes)).toBe(true);
  });

  test('an early refusal of a large upload reaches the visitor', async () => {
    const gateway = await fronting(await testApp((_, response) => response.writeHead(413).end('too large')));
    const agent = new Agent({ keepAlive: true });
    onTestFinished(() => agent.destroy());
    const refusal = await gateway.get('/', { method: 'POST', body: Buffer.alloc(20_000_000), agent });
    expect(refusal).toMatchObject({ status: 413, text: 'too large' });
  });

  test.each([60_000, 8_000_000])('so does one from an app that hangs up on %d unread bytes', async (size) => {
    // On a thread of its own, so that its reset can come between two of the gateway's writes.
    const app = new Worker(
      `const server = require('node:net').createServer((socket) => socket.on('error', () => {}).once('data', () => {
        socket.write('HTTP/1.1 413 No\\r\\nContent-Length: 2\\r\\n\\r\\nno', () => socket.resetAndDestroy());
      })).listen(0, '127.0.0.1', () => require('node:worker_threads').parentPort.postMessage(server.address().port));`,
      { eval: true },
    );
    onTestFinished(() => app.terminate());
    const gateway = await fronting({ address: `127.0.0.1:${await once(app, 'message')}` });
    const head = `POST / HTTP/1.0\r\nHost: app.localhost\r\nContent-Length: ${size}\r\n\r\n`;
    const upload = Buffer.concat([Buffer.from(head), Buffer.alloc(size)]);
    for (let n = 0; n < 30; n++) expect(await gateway.raw(upload)).toMatch(/^HTTP\/1.1 413.*no$/s);
  });

  test('an answer that is cut short does not look whole over HTTP/1.0', async () => {
    const app = await manualApp();
    const visitor = connect((await fronting(app)).port, '127.0.0.1');
    visitor.write('GET / HTTP/1.0\r\nHost: app.localhost\r\n\r\n');
    const dying = await app.next();
    dying.write('half');
    await once(visitor, 'data');
    dying.destroy();
    await expect(text(visitor)).rejects.toThrow('ECONNRESET');
  });

  test("an app's transfer coding is undone, or else the answer fails", async () => {
    const content = randomBytes(200_000).toString('hex');
    const bodies = {
      gzip: gzipSync(content),
      deflate: deflateSync(content),
      compress: 'x',
      'x-gzip': gzipSync(content).subarray(0, 999),
    };
    const app = await testApp(({ url }, response) => {
      response.writeHead(200, { 'transfer-encoding': `${url.slice(1)}, chunked` }).end(bodies[url.slice(1)]);
    });
    const gateway = await fronting(app);
    for (const path of ['/gzip', '/deflate']) expect((await gateway.get(path)).text === content, path).toBe(true);
    expect((await gateway.get('/gzip', { method: 'HEAD' })).status).toBe(200);
    expect((await gateway.get('/compress')).status).toBe(502);
    await expect(gateway.get('/x-gzip')).rejects.toThrow();
  });

  test('a visitor who half-closes is answered, however late, and one who has left is let go', async () => {
    const app = await manualApp();
    const gateway = await fronting(app);
    const ask = () => connect(gateway.port, '127.0.0.1').end('GET / HTTP/1.1\r\nHost: app.localhost\r\n\r\n');
    const [waiting, late] = [text(ask()), await app.next()];
    const [leaving, abandoned] = [ask(), await app.next()];
    leaving.destroy();
    await once(abandoned, 'close');
    late.end('late');
    expect(await waiting).toMatch(/^HTTP\/1.1 200 OK\r\n.*late$/s);

    gateway.site({ 'index.html': 'x'.repeat(5_000_000) });
    expect((await text(ask())).split('\r\n\r\n')[1]).toHaveLength(5_000_000);
  });

  test('either side hanging up is passed to the other', async () => {
    const app = await manualApp();
    const gateway = await fronting(app);
    const begin = async () => {
      const [visitor, answer] = [gateway.open('/'), await app.next()];
      answer.write('half');
      return [await visitor, answer];
    };
    const [leaving, abandoned] = await begin();
    leaving.destroy();
    await once(abandoned, 'close');
    const [waiting, dying] = await begin();
    dying.destroy();
    await expect(buffer(waiting)).rejects.toThrow('aborted');
    expect(gateway.app([], { state: 'down' })).toEqual([]);
  });
});

describe('failures', () => {
  test("whatever an app sends, its visitor gets that answer or a 502, and never another's", async () => {
    const many = Array.from({ length: 100 }, (_, n) => `X-${n}: 1\r\n`).join('');
    const answers = [
      ['not HTTP at all\r\n\r\n', 502],
      ['HTTP/1.1 101 Switching\r\nConnection: upgrade\r\nUpgrade: x\r\n\r\n', 502],
      ['HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab', 502],
      [`HTTP/1.1 200 OK\r\nX: ${'a'.repeat(70_000)}\r\n\r\n`, 502],
      ['HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\naHTTP/1.1 418 Extra\r\nContent-Length: 0\r\n\r\n', 200],
      ['HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\nabc', 200],
      [`HTTP/1.1 201 OK\r\n${many}Transfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\nX-Trailer: 1\r\n\r\n`, 201],
      ['HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 304 Same\r\nContent-Length: 9\r\n\r\n', 304],
      ['HTTP/1.1 204 Empty\r\n\r\n', 204],
    ];
    const server = createServer((socket) => {
      socket.on('data', (head) => socket.write(answers[/\d+/.exec(head)[0]][0])).on('error', () => {});
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const gateway = await fronting({ address: `127.0.0.1:${server.address().port}` });
    for (const [index, [, wanted]] of answers.entries()) {
      const { status, headers } = await gateway.get(`/${index}`);
      expect([status, headers['x-trailer'], headers['x-99']], `${index}`).toEqual([
        wanted,
        undefined,
        wanted === 201 ? '1' : undefined,
      ]);
    }
  });

  test('a request that may have been processed is not sent again', async () => {
    const seen = [];
    const app = await testApp((request, response) => {
      seen.push(`${request.method} ${request.url}`);
      if (request.url === '/crash') request.socket.destroy();
      else response.end();
    });
    const gateway = await fronting(app);
    expect((await gateway.get('/crash')).status).toBe(502);
    await gateway.get('/warm');
    expect((await gateway.get('/crash', { method: 'POST' })).status).toBe(502);
    expect(seen).toEqual(['GET /crash', 'GET /warm', 'POST /crash']);
  });

  test('an app that closes a used connection just as a request arrives costs no request', async () => {
    const posts = [];
    const app = await testApp(async (request, response) => {
      if (request.socket.used) return request.socket.destroy();
      request.socket.used = true;
      if (request.method === 'POST') posts.push(await text(request));
      response.end('ok');
    });
    const gateway = await fronting(app);
    for (const body of ['1', '2', '3']) {
      for (const options of [{}, {}, { method: 'POST', body }])
        expect((await gateway.get('/', options)).text).toBe('ok');
    }
    expect(posts).toEqual(['1', '2', '3']);
  });

  test('POSTs share connections only with an app that says that it keeps them, and does', async () => {
    let sent = 0;
    const processed = [];
    async function posting(keepAliveTimeout) {
      const app = await testApp(async (request, response) => {
        processed.push(await text(request));
        request.socket.uses = (request.socket.uses ?? 0) + 1;
        if (request.url === '/crash') request.socket.destroy();
        else response.end(String(request.socket.uses));
      });
      app.server.keepAliveTimeout = keepAliveTimeout;
      const gateway = await fronting(app);
      return (path) => gateway.get(path, { method: 'POST', body: String(sent++) });
    }
    const [saying, silent] = [await posting(60_000), await posting(0)];
    await expect
      .poll(async () => {
        expect((await silent('/')).text).toBe('1');
        return Number((await saying('/')).text);
      })
      .toBeGreaterThan(2);
    expect((await silent('/')).text).toBe('1');
    await saying('/');
    expect((await saying('/crash')).status).toBe(502);
    expect([processed.length, new Set(processed).size]).toEqual([sent, sent]);
  });

  test('requests are balanced, and go past an address that refuses', async () => {
    const gateway = await testWorker();
    gateway.app([`127.0.0.1:${await freePort()}`, (await echoApp('a')).address, (await echoApp('b')).address]);
    const names = [];
    for (let n = 0; n < 8; n++) {
      const seen = JSON.parse((await gateway.get('/', { method: 'POST', body: `n${n}` })).text);
      expect(seen.body).toBe(`n${n}`);
      names.push(seen.name);
    }
    expect(new Set(names)).toEqual(new Set(['a', 'b']));
  });

  test('a read that hangs on an address that left the instance goes to another', async () => {
    const [gateway, lost] = [await testWorker({ drainSeconds: 0.01 }), await manualApp()];
    gateway.app([lost.address], { instance: 'service' });
    const warm = gateway.get('/');
    (await lost.next()).end();
    await warm;
    const [hanging] = [gateway.get('/'), await lost.next()];
    gateway.app([(await echoApp('moved')).address], { instance: 'service' });
    expect((await hanging).text).toContain('"moved"');
  });

  test('a POST to a dead instance waits for the next one', async () => {
    const gateway = await fronting({ address: `127.0.0.1:${await freePort()}` });
    const seen = gateway.seen('/', { method: 'POST', body: 'kept' });
    await expect.poll(() => gateway.worker.report().held).toBe(1);
    gateway.app([(await echoApp('next')).address]);
    expect(await seen).toMatchObject({ name: 'next', body: 'kept' });
  });
});
