import { Readable } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import { AwsV4Signer } from 'aws4fetch';
import { type Dispatcher, request } from 'undici';
import { messageOf, ShiponceError } from '../../errors/error.js';
import type { NewBlob } from './store.js';

const TRIES = 4;
const SILENCE_MS = 20_000;

export interface BucketRequest {
  method: 'GET' | 'PUT' | 'POST' | 'DELETE';
  /** An object's key, or a query that starts with `?`. */
  target: string;
  blob?: NewBlob;
  signal?: AbortSignal;
  /** Gets those of a success. */
  onHeaders?(headers: Dispatcher.ResponseData['headers']): void;
}

/** Gives the body of a success, or undefined where the key does not exist. Else throws `storage_unavailable`. */
export type Bucket = (request: BucketRequest) => Promise<Dispatcher.ResponseData['body'] | undefined>;

export function connectBucket(
  url: string,
  keys: { accessKeyId: string; secretAccessKey: string; region: string },
  settings = 'SHIPONCE_S3_*',
) {
  const base = url.replace(/\/$/, '');
  const cache = new Map<string, ArrayBuffer>();

  async function attempt({ method, target, blob, signal }: BucketRequest) {
    const signed = await new AwsV4Signer({ ...keys, cache, service: 's3', method, url: `${base}/${target}` }).sign();
    return request(signed.url, {
      method,
      headers: { ...Object.fromEntries(signed.headers), ...(blob && { 'content-length': String(blob.size) }) },
      body: blob?.size ? Readable.from(await blob.open(), { objectMode: false }) : undefined,
      headersTimeout: SILENCE_MS,
      bodyTimeout: SILENCE_MS,
      signal,
    });
  }

  const unavailable = (cause: string) =>
    new ShiponceError(
      'storage_unavailable',
      `The S3 store ${cause}. Retry shortly; if it lasts, the operator should check the store and the ${settings} settings.`,
    );

  const bucket: Bucket = async (wanted) => {
    for (let tries = 1; ; tries++) {
      let cause: string;
      let passing = true;
      try {
        const { statusCode, headers, body } = await attempt(wanted);
        if (statusCode < 300) wanted.onHeaders?.(headers);
        if (statusCode < 300) return body;
        const code = /<Code>(\w+)<\/Code>/.exec(await body.text())?.[1] ?? 'no error code';
        if (code === 'NoSuchKey') return undefined;
        cause = `answered ${statusCode} (${code})`;
        passing = statusCode >= 500 || statusCode === 429 || code === 'RequestTimeout';
      } catch (error) {
        if (error instanceof ShiponceError) throw error;
        cause = `does not answer (${messageOf(error)})`;
      }
      if (!passing || tries === TRIES || wanted.signal?.aborted) throw unavailable(cause);
      await delay(50 * 2 ** tries * (1 + Math.random()));
    }
  };
  return bucket;
}

/** Our keys hold nothing that XML escapes, so a listing needs no parser. */
export const elements = (xml: string, name: string) =>
  Array.from(xml.matchAll(new RegExp(`<${name}>(.*?)</${name}>`, 'gs')), (match) => match[1] ?? '');
