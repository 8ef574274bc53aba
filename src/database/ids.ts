import { randomBytes } from 'node:crypto';

/** An unguessable id that is also valid in host, container, image and file names. */
export const newId = (prefix: string) => `${prefix}${randomBytes(10).toString('hex')}`;
