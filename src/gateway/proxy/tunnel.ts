import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import type { Visit } from '../serving/visit.js';
import type { AppAnswer } from './headers.js';
import type { Instance } from './instance.js';

const LAST_WORDS_MS = 1000;

/** Joins a visitor to an app that agreed to switch protocols, until either leaves or the instance ends its streams. */
export function tunnel(visit: Visit, app: Duplex, answer: AppAnswer, instance: Instance): void {
  const visitor = visit.request.socket as Socket;
  const lines = ['HTTP/1.1 101 Switching Protocols', 'Connection: Upgrade', `Upgrade: ${answer.upgrade}`];
  for (let index = 0; index < answer.headers.length; index += 2) {
    lines.push(`${answer.headers[index]}: ${answer.headers[index + 1]}`);
  }
  visit.count(101);
  visitor.setKeepAlive(true, 60_000).write(`${lines.join('\r\n')}\r\n\r\n`, 'latin1');
  if (visit.upgrade?.length) app.write(visit.upgrade);
  visitor.pipe(app).pipe(visitor);

  instance.enter();
  const forget = instance.addStream(() => app.destroy());
  visitor.on('close', () => app.destroy());
  // Node keeps half-closed connections, and not every app closes its half.
  visitor.on('end', () => setTimeout(() => app.destroy(), LAST_WORDS_MS).unref());
  app.on('error', () => app.destroy());
  app.on('close', () => {
    forget();
    instance.leave();
    visitor.setTimeout(30_000, () => visitor.destroy()).destroySoon();
  });
}
