import { createRequire } from 'node:module';

/** The installed package's version. */
export const packageVersion = (): string => createRequire(import.meta.url)('shiponce/package.json').version;
