import { createReadStream } from 'node:fs';
import { Readable } from 'node:stream';
import type { ReadableStream } from 'node:stream/web';
import { Decrypter, Encrypter, generateX25519Identity, identityToRecipient } from 'age-encryption';
import { messageOf } from '../errors/error.js';
import { readStart } from '../files/server-files.js';

// Backups are encrypted in the age format, so the `age` program opens them too. The server holds only public keys.

const SIGNATURE = 'age-encryption.org/v1\n';

/** The backup is encrypted, and no key that was given opens it. */
export class KeyNeeded extends Error {}

/** A new secret key as a key file, and its public key. */
export async function newBackupKey() {
  const secretKey = await generateX25519Identity();
  const publicKey = await identityToRecipient(secretKey);
  return { publicKey, file: `# Opens Shiponce backups.\n# public key: ${publicKey}\n${secretKey}\n` };
}

/** The step that encrypts a stream to these public keys. With none, it passes the stream on. */
export function encrypting(recipients: string[]) {
  const encrypter = new Encrypter();
  for (const recipient of recipients) {
    try {
      encrypter.addRecipient(recipient);
    } catch {
      throw new Error('A recipient is not a public age key. Make one with `shiponce backup-key`; it starts with age1.');
    }
  }
  return async function* (plain: AsyncIterable<Uint8Array>) {
    if (recipients.length === 0) yield* plain;
    else yield* (await encrypter.encrypt(toWeb(plain))) as unknown as ReadableStream<Uint8Array>;
  };
}

/** The bytes of a backup, decrypted if need be. `keys` is the text of a key file. */
export async function openBackup(path: string, keys = ''): Promise<Readable> {
  if (!readStart(path).toString('latin1').startsWith(SIGNATURE)) return createReadStream(path);
  const identities = keys.match(/AGE-SECRET-KEY-[A-Z0-9-]+/g);
  if (!identities) throw new KeyNeeded(`${path} is encrypted. Name the file with its secret key in --key.`);
  const file = createReadStream(path);
  try {
    const decrypter = new Decrypter();
    for (const identity of identities) decrypter.addIdentity(identity);
    return Readable.fromWeb((await decrypter.decrypt(toWeb(file))) as unknown as ReadableStream);
  } catch (error) {
    file.destroy();
    throw new KeyNeeded(`The key does not open ${path} (${messageOf(error)}). Use one that the backup was made for.`);
  }
}

const toWeb = (bytes: AsyncIterable<Uint8Array>) =>
  Readable.toWeb(Readable.from(bytes, { objectMode: false }), {
    strategy: { highWaterMark: 4 },
  }) as unknown as globalThis.ReadableStream<Uint8Array>;
