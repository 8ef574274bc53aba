import { createCipheriv, createDecipheriv, createHmac, hkdfSync, randomBytes } from 'node:crypto';

const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** Encrypts values at rest and keys digests, with keys derived from the one secret key. */
export class Keyring {
  readonly #sealing: Buffer;
  readonly #digesting: Buffer;

  constructor(secretKey: string) {
    const derive = (purpose: string) => Buffer.from(hkdfSync('sha256', secretKey, 'shiponce', purpose, 32));
    this.#sealing = derive('seal');
    this.#digesting = derive('digest');
  }

  /** AES-256-GCM, as base64 of nonce, ciphertext and tag. */
  seal(text: string): string {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv('aes-256-gcm', this.#sealing, nonce);
    return Buffer.concat([nonce, cipher.update(text), cipher.final(), cipher.getAuthTag()]).toString('base64');
  }

  open(sealed: string): string {
    const bytes = Buffer.from(sealed, 'base64');
    const decipher = createDecipheriv('aes-256-gcm', this.#sealing, bytes.subarray(0, NONCE_BYTES));
    decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
    return Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]).toString();
  }

  /** Keyed, so that a digest which covers secrets cannot be used to guess them. */
  digest(value: unknown): string {
    return createHmac('sha256', this.#digesting).update(JSON.stringify(value)).digest('hex');
  }
}
