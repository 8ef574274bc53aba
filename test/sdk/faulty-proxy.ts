import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { onTestFinished } from 'vitest';

/**
 * Stands before a server. `fault(request, count)` may name what goes wrong with a request: a status to answer with,
 * `lose-answer` once the server has acted, or `cut` or `stall` after the first chunk that holds `after`.
 */
export async function faultyProxy(target, fault, after = '') {
  const requests = [];
  const proxy = createServer((incoming, outgoing) => {
    requests.push(incoming);
    const kind = fault(incoming, requests.length);
    if (typeof kind === 'number') return outgoing.writeHead(kind, { 'retry-after': '0' }).end('<h1>Busy</h1>');
    const upstream = request(
      target + incoming.url,
      { method: incoming.method, headers: incoming.headers },
      (answer) => {
        if (kind === 'lose-answer') return outgoing.destroy();
        outgoing.writeHead(answer.statusCode, answer.headers);
        if (!kind) return answer.pipe(outgoing);
        answer.on('data', function forward(chunk) {
          const last = chunk.includes(after);
          if (last) answer.off('data', forward);
          outgoing.write(chunk, () => last && kind === 'cut' && outgoing.destroy());
        });
      },
    );
    upstream.on('error', () => outgoing.destroy());
    outgoing.on('close', () => upstream.destroy());
    incoming.pipe(upstream);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    proxy.close().closeAllConnections();
  });
  return { url: `http://127.0.0.1:${proxy.address().port}`, requests };
}
