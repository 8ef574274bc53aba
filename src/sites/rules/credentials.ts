import { createHash, randomBytes, scrypt } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import pLimit, { type LimitFunction } from 'p-limit';

/** A hashed `name:password`, as `salt.hash`. Having no colon, it cannot be taken for a plain one. */
const HASHED = /^([\da-f]{32})\.[\da-f]{64}$/;
const SCRYPT = { N: 8192 };

/** Hashing shares Node's four pool threads with every file read. */
const oneAtATime = pLimit(1);
/** Each site waits in a line of its own first, so that guesses at one do not hold up the visitors of another. */
const lines = new LRUCache<string, LimitFunction>({ max: 1000, memoMethod: () => pLimit(1) });
const hashes = new LRUCache<string, string>({ max: 5000 });

// Digests are compared, so that timing says nothing about a password.
const digest = (credentials: Buffer) => createHash('sha256').update(credentials).digest('hex');

async function hash(credentials: Buffer, salt: string): Promise<string> {
  const derive = () =>
    new Promise<Buffer>((resolve, reject) =>
      scrypt(credentials, salt, 32, SCRYPT, (error, key) => (error ? reject(error) : resolve(key))),
    );
  const key = salt + digest(credentials);
  const hashed = hashes.get(key) ?? `${salt}.${(await lines.memo(salt)(() => oneAtATime(derive))).toString('hex')}`;
  hashes.set(key, hashed);
  return hashed;
}

/** The `name:password` pairs in the value of a `Basic-Auth` rule. */
export const pairsIn = (value: string) => value.split(/[ \t]+/).filter((pair) => pair.includes(':'));

/** Returns a function that hashes the pairs of one site. They share a salt, so a visitor's try costs one hash. */
export function pairHasher(): (pair: string) => Promise<string> {
  const salt = randomBytes(16).toString('hex');
  return (pair) => hash(Buffer.from(pair), salt);
}

/** Whether an `Authorization` header holds one of the pairs, plain or hashed. It is a promise only for a first try. */
export function passwordCheck(values: string[]): (authorization: string | undefined) => boolean | Promise<boolean> {
  const plain = new Set(values.flatMap(pairsIn).map((pair) => digest(Buffer.from(pair, 'latin1'))));
  const hashed = values.flatMap((value) => value.split(' ')).filter((word) => HASHED.test(word));
  const salt = hashed[0]?.slice(0, 32);
  return (authorization = '') => {
    const credentials = Buffer.from(/^basic +(\S+)$/i.exec(authorization)?.[1] ?? '', 'base64');
    const tried = digest(credentials);
    if (plain.has(tried)) return true;
    if (salt === undefined || credentials.length === 0) return false;
    const known = hashes.get(salt + tried);
    return known ? hashed.includes(known) : hash(credentials, salt).then((each) => hashed.includes(each));
  };
}
