import type { Config } from '../config/config.js';
import { isLoopback } from '../config/loopback.js';

export interface Email {
  to: string;
  subject: string;
  text: string;
}

const CONNECT_MS = 10_000;

/** Sends plain text. The same `id` gives the same Message-ID, by which mailboxes drop a repeat. */
export async function sendEmail(config: Config, id: string, email: Email, signal: AbortSignal): Promise<void> {
  const from = config.emailFrom ?? config.adminEmail ?? `shiponce@${config.domain}`;
  await (await openSmtp(config)).sendMail({
    from: { name: 'Shiponce', address: from },
    to: { name: '', address: email.to },
    subject: email.subject,
    text: email.text,
    messageId: `<${id}@${config.domain}>`,
    headers: { 'Auto-Submitted': 'auto-generated' },
    signal,
  });
}

/** A transport that connects for each message. */
export async function openSmtp({ smtpUrl }: Config) {
  if (!smtpUrl) throw new Error('SHIPONCE_SMTP_URL is not set in this process.');
  const { createTransport } = await import('nodemailer');
  const { hostname, username } = new URL(smtpUrl);
  const local = isLoopback(hostname);
  return createTransport({
    url: smtpUrl,
    connectionTimeout: CONNECT_MS,
    socketTimeout: 2 * CONNECT_MS,
    // A password never crosses a network in the clear.
    requireTLS: Boolean(username) && !local,
    // A relay on this machine usually has a self-signed certificate, and nobody stands in between.
    ...(local && { tls: { rejectUnauthorized: false } }),
  });
}
