import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/** A network between one process and PostgreSQL that can fail without a word to either end. `url` leads through it. */
export async function startDatabaseProxy(databaseUrl) {
  const url = new URL(databaseUrl);
  const target = { host: url.hostname, port: Number(url.port), noDelay: true };
  const links = new Set();
  let failure: { loses: boolean; affects(link): boolean } | undefined;

  function carry(link, deliver) {
    if (failure?.affects(link)) {
      if (failure.loses) link.broken = true;
      else return link.late.push(deliver);
    }
    if (!link.broken) deliver();
  }

  function reset(link) {
    for (const socket of link.sockets) socket.destroy();
    links.delete(link);
  }

  const server = createServer({ noDelay: true, allowHalfOpen: true }, (client) => {
    const database = connect({ ...target, allowHalfOpen: true });
    const link = { sockets: [client, database], late: [], broken: false, listens: false };
    links.add(link);
    client.on('data', (data) => {
      link.listens ||= data.includes('listen shiponce');
    });
    for (const [from, to] of [link.sockets, link.sockets.toReversed()]) {
      from.on('data', (data) => carry(link, () => to.write(data)));
      from.on('end', () => carry(link, () => to.end()));
      from.on('error', () => carry(link, () => reset(link)));
      from.on('close', () => to.destroyed && links.delete(link));
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  url.host = `127.0.0.1:${server.address().port}`;

  return {
    url: url.href,
    /** Discards traffic. A connection that has lost some never works again. */
    drop(affects = (_link) => true) {
      failure = { loses: true, affects };
    },
    /** Holds traffic back until `mend`, so that statements and commits arrive late. */
    stall() {
      failure = { loses: false, affects: () => true };
    },
    /** With `silently`, neither end learns that its connection is broken, and only a time-out tells. */
    mend({ silently = false } = {}) {
      failure = undefined;
      for (const link of links) {
        for (const deliver of link.late.splice(0)) deliver();
        if (link.broken && !silently) reset(link);
      }
    },
    hasLostTraffic: () => [...links].some(({ broken }) => broken),
    stop() {
      server.close();
      for (const link of links) reset(link);
    },
  };
}
