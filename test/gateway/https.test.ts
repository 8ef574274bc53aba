import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type ClientHttp2Session, connect as connectHttp2 } from 'node:http2';
import { connect as connectTcp } from 'node:net';
import { join } from 'node:path';
import { buffer, text } from 'node:stream/consumers';
import { connect } from 'node:tls';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import { hasChromium, launchChromium } from '../support/browser.js';
import { folder } from '../support/folders.js';
import { echoApp, manualApp, testApp, testWorker } from '../support/gateway.js';
import { freePort } from '../support/ports.js';

function selfSigned(host) {
  const cwd = folder();
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert'.split(' ');
  execFileSync('openssl', [...request, '-subj', `/CN=${host}`], { cwd, stdio: 'ignore' });
  return { cert: readFileSync(join(cwd, 'cert'), 'utf8'), key: readFileSync(join(cwd, 'key'), 'utf8') };
}

async function secureGateway(settings) {
  const certificates = { 'app.localhost': selfSigned('app.localhost') };
  const asked = [];
  const main = {
    certificate: async (host, routed) => asked.push([host, routed]) && certificates[host],
    challenge: async (host, token) => (token === 'known' ? `proof for ${host}` : undefined),
  };
  const httpsPort = await freePort();
  const gateway = await testWorker({ httpsPort, main, ...settings });
  const tls = (servername = 'app.localhost') => ({ servername, ca: certificates[servername]?.cert });

  let session: ClientHttp2Session;
  onTestFinished(() => session?.destroy());
  function open(headers, body) {
    session ??= connectHttp2(`https://127.0.0.1:${httpsPort}`, tls());
    return session.request({ ':authority': 'app.localhost', ...headers }, { endStream: !body }).end(body);
  }
  async function http2(headers, body) {
    const stream = open(headers, body);
    const [answer] = await once(stream, 'response');
    return { status: answer[':status'], headers: answer, text: await text(stream) };
  }
  return { ...gateway, httpsPort, certificates, asked, tls, http2, openHttp2: open };
}

test('each name gets its own certificate, and a renewed one once it is told', async () => {
  const gateway = await secureGateway();
  gateway.site({ 'index.html': 'home' });
  async function handshake(name) {
    const socket = connect({ host: '127.0.0.1', port: gateway.httpsPort, ...gateway.tls(name) });
    await once(socket, 'secureConnect');
    return socket.end().getPeerCertificate().subject.CN;
  }
  await expect(handshake('shop.example.com')).rejects.toThrow();
  gateway.certificates['shop.example.com'] = selfSigned('shop.example.com');
  expect(await handshake('shop.example.com')).toBe('shop.example.com');
  expect(await handshake('app.localhost')).toBe('app.localhost');
  expect(new Map(gateway.asked)).toEqual(new Map(Object.entries({ 'shop.example.com': false, 'app.localhost': true })));

  gateway.certificates['app.localhost'] = selfSigned('app.localhost');
  await expect(handshake('app.localhost')).rejects.toThrow(/self.signed/);
  gateway.worker.forgetCertificates();
  expect(await handshake('app.localhost')).toBe('app.localhost');
});

test("a handshake waits for a host's first certificate", async () => {
  const gateway = await secureGateway();
  const issued = selfSigned('app.localhost');
  let issue = () => {};
  gateway.certificates['app.localhost'] = new Promise((resolve) => {
    issue = () => resolve(issued);
  });
  const socket = connect({ host: '127.0.0.1', port: gateway.httpsPort, servername: 'app.localhost', ca: issued.cert });
  await expect.poll(() => gateway.asked).toHaveLength(1);
  gateway.worker.forgetCertificates();
  issue();
  await once(socket, 'secureConnect');
  socket.destroy();
});

test('HTTP answers challenges and redirects everything else', async () => {
  const gateway = await secureGateway();
  gateway.site({ 'index.html': 'home' });
  const challenge = await gateway.get('/.well-known/acme-challenge/known', { host: 'new.example.com' });
  expect(challenge).toMatchObject({ status: 200, text: 'proof for new.example.com' });
  for (const path of ['//a?b', '/.well-known/acme-challenge/other']) {
    const location = `https://app.localhost:${gateway.httpsPort}${path}`;
    expect(await gateway.get(path, { headers: { 'x-forwarded-proto': 'https' } })).toMatchObject({
      status: 308,
      headers: { location },
    });
  }
  expect((await gateway.get('/', { host: 'unknown.example.com' })).status).toBe(404);
});

test('HTTP/2 serves files', async () => {
  const gateway = await secureGateway();
  gateway.site({ 'index.html': 'home', 'big.bin': Buffer.alloc(2_000_000, 'a') });
  const home = await gateway.http2({});
  expect(home).toMatchObject({ status: 200, text: 'home' });
  expect((await gateway.http2({ 'if-none-match': home.headers.etag })).status).toBe(304);
  expect((await gateway.http2({ ':method': 'HEAD', ':path': '/big.bin' })).headers['content-length']).toBe('2000000');
  expect((await gateway.http2({ ':path': '/big.bin' })).text).toHaveLength(2_000_000);
  expect((await gateway.http2({ ':path': '/a.js' })).status).toBe(404);
});

test.runIf(hasChromium)('Chromium gets all of a page of 150 large photos', { timeout: 120_000 }, async () => {
  const gateway = await secureGateway();
  const photo = `<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>`.padEnd(900_000);
  const page = Array.from({ length: 150 }, (_, n) => `<img src="photo.svg?${n}" fetchpriority="high">`).join('');
  gateway.site({ 'index.html': page, 'photo.svg': photo, _headers: '/*\n  Cache-Control: no-store, no-transform' });
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const tab = await browser.newPage({ ignoreHTTPSErrors: true });
  await tab.goto(`https://app.localhost:${gateway.httpsPort}/`, { timeout: 0 });
  expect(await tab.evaluate("performance.getEntriesByType('navigation')[0].nextHopProtocol")).toBe('h2');
  expect(await tab.evaluate('[...document.images].filter((image) => image.naturalWidth === 7).length')).toBe(150);
});

test('an HTTP/2 visitor who reads nothing has few files in memory, and later gets them all', async () => {
  const gateway = await secureGateway();
  const files = Object.fromEntries(Array.from({ length: 100 }, (_, n) => [`${n}.jpg`, Buffer.alloc(900_000, n)]));
  gateway.site(files);
  const streams = [];
  for (const name of Object.keys(files)) {
    streams.push(gateway.openHttp2({ ':path': `/${name}` }));
    await once(streams.at(-1), 'response');
  }
  expect(gateway.worker.report().cacheBytes).toBeLessThan(20_000_000);
  for (const [n, stream] of streams.entries()) expect((await buffer(stream)).equals(files[`${n}.jpg`])).toBe(true);
});

test('HTTP/2 takes as many cookies as a browser keeps', async () => {
  const gateway = await secureGateway();
  gateway.app([(await echoApp()).address]);
  const cookie = Array.from({ length: 400 }, (_, n) => `c${n}=1`);
  expect(JSON.parse((await gateway.http2({ cookie })).text).headers.cookie).toBe(cookie.join('; '));
});

test('HTTP/2 lets an upload send a megabyte in each round trip', async () => {
  const gateway = await secureGateway();
  const { session } = gateway.openHttp2({}).resume();
  await once(session, 'remoteSettings');
  // The answer to a ping follows all the frames that open the connection.
  await new Promise((resolve) => session.ping(resolve));
  expect(session.remoteSettings.initialWindowSize).toBeGreaterThanOrEqual(2 ** 20);
  expect(session.state.remoteWindowSize).toBeGreaterThanOrEqual(2 ** 22);
});

test('over TLS, a visitor who half-closes is answered, and a cut HTTP/1.0 answer ends in a reset', async () => {
  const [gateway, app] = [await secureGateway(), await manualApp()];
  gateway.app([app.address]);
  const request = 'GET / HTTP/1.0\r\nHost: app.localhost\r\n\r\n';
  const dial = () => connect({ socket: connectTcp(gateway.httpsPort, '127.0.0.1'), ...gateway.tls() });
  const whole = text(dial().end(request));
  (await app.next()).end('all');
  expect(await whole).toMatch(/^HTTP\/1.1 200.*all$/s);

  const cut = dial();
  cut.write(request);
  const dying = await app.next();
  dying.write('half');
  await once(cut, 'data');
  dying.destroy();
  await expect(text(cut)).rejects.toThrow('ECONNRESET');
});

test('HTTP/2 reaches apps and the API, with cookies joined and repeated headers kept', async () => {
  const api = await echoApp('api');
  const gateway = await secureGateway({ apiDomain: 'api.localhost', apiPort: api.port });
  const seen = await gateway.http2(
    { ':authority': 'api.localhost', ':method': 'POST', cookie: ['a=1', 'b=2'] },
    'body',
  );
  expect(JSON.parse(seen.text)).toMatchObject({
    name: 'api',
    body: 'body',
    headers: {
      host: 'api.localhost',
      cookie: 'a=1; b=2',
      'x-forwarded-proto': 'https',
      'x-forwarded-for': '127.0.0.1',
    },
  });

  const repeated = { 'set-cookie': ['a=1', 'b=2'], 'x-content-type-options': ['nosniff', 'nosniff'] };
  gateway.app([
    (await testApp(({ url }, response) => response.writeHead(Number(url.slice(1)), repeated).end('ok'))).address,
  ]);
  expect(await gateway.http2({ ':path': '/200' })).toMatchObject({
    text: 'ok',
    headers: { 'set-cookie': ['a=1', 'b=2'] },
  });
  for (const status of [204, 304]) expect((await gateway.http2({ ':path': `/${status}` })).status).toBe(status);
  expect((await gateway.http2({ ':path': '/200', ':method': 'HEAD' })).status).toBe(200);
});

test('over HTTP/2, events are streamed and a hang-up is passed on either way', async () => {
  const [gateway, app] = [await secureGateway(), await manualApp()];
  gateway.app([app.address]);
  async function begin() {
    const [stream, source] = [gateway.openHttp2({}), await app.next()];
    source.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
    await once(stream, 'response');
    return [stream, source];
  }
  const [leaving, abandoned] = await begin();
  leaving.destroy();
  await once(abandoned, 'close');
  const [waiting, dying] = await begin();
  dying.destroy();
  await expect(text(waiting)).rejects.toThrow('NGHTTP2_INTERNAL_ERROR');
});

test('WebSockets work beside HTTP/2, and a stop waits for neither when they are idle', async () => {
  const [gateway, app] = [await secureGateway({ drainSeconds: 3600 }), await echoApp()];
  new WebSocketServer({ server: app.server }).on('connection', (peer) => peer.send('hello'));
  gateway.app([app.address]);
  await gateway.http2({});
  const socket = new WebSocket(`wss://127.0.0.1:${gateway.httpsPort}`, {
    ...gateway.tls(),
    headers: { host: 'app.localhost' },
  });
  expect(String((await once(socket, 'message'))[0])).toBe('hello');
  const spare = connect({ host: '127.0.0.1', port: gateway.httpsPort, ...gateway.tls() }).resume();
  await once(spare, 'session');
  await Promise.all([gateway.worker.stop(), once(socket, 'close'), once(spare, 'close')]);
});
