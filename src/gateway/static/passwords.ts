import { createHash } from 'node:crypto';

// Digests are compared, so that timing says nothing about a password.
const digest = (credentials: Buffer) => createHash('sha256').update(credentials).digest('hex');

/** Whether an `Authorization` header holds one of a `Basic-Auth` rule's names with its password. */
export function passwordCheck(values: string[]): (authorization: string | undefined) => boolean {
  const pairs = values.flatMap((value) => value.split(/[ \t]+/)).filter((pair) => pair.includes(':'));
  const allowed = new Set(pairs.map((pair) => digest(Buffer.from(pair, 'latin1'))));
  return (authorization = '') =>
    allowed.has(digest(Buffer.from(/^basic +(\S+)$/i.exec(authorization)?.[1] ?? '', 'base64')));
}
