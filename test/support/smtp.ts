import { once } from 'node:events';
import { buffer } from 'node:stream/consumers';
import PostalMime from 'postal-mime';
import { SMTPServer } from 'smtp-server';
import { freePort } from './ports.js';

/**
 * A real SMTP server on loopback. `messages` fills with `{ to, subject, text, headers }`, `to` being the envelope's
 * recipients. Other options are those of `SMTPServer`. Call `stop` when done.
 */
export async function startSmtp({ port, ...options } = {}) {
  const messages = [];
  const server = new SMTPServer({
    authOptional: true,
    disabledCommands: ['STARTTLS'],
    disableReverseLookup: true,
    closeTimeout: 100,
    async onData(stream, { envelope }, accept) {
      // A sender that is killed halfway has sent nothing.
      const raw = await buffer(stream).catch(() => undefined);
      if (!raw) return;
      const { subject, text, headers } = await PostalMime.parse(raw);
      messages.push({ to: envelope.rcptTo.map(({ address }) => address), subject, text, headers });
      accept();
    },
    ...options,
  });
  // Clients that are killed in mid-session reset their connection.
  server.on('error', () => {});
  port ??= await freePort();
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const url = `smtp://127.0.0.1:${port}`;
  return {
    url,
    port,
    messages,
    /** The settings that make a Shiponce server send here. */
    env: { SHIPONCE_SMTP_URL: url, SHIPONCE_ADMIN_EMAIL: 'admin@example.com' },
    stop: () => new Promise((resolve) => server.close(resolve)),
  };
}
