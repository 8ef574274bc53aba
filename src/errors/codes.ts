import { accountCodes } from './account-codes.js';
import { buildCodes } from './build-codes.js';
import { databaseCodes } from './database-codes.js';
import { engineCodes } from './engine-codes.js';
import { operationCodes } from './operation-codes.js';
import { publishingCodes } from './publishing-codes.js';
import { runCodes } from './run-codes.js';
import { siteCodes } from './site-codes.js';
import { snapshotCodes } from './snapshot-codes.js';
import { sourceCodes } from './source-codes.js';

/** Every stable error code, with its HTTP status and meaning. `docs/errors.md` is generated from it. */
export const errorCodes = {
  ...publishingCodes,
  ...sourceCodes,
  ...buildCodes,
  ...siteCodes,
  ...engineCodes,
  ...databaseCodes,
  ...runCodes,
  ...accountCodes,
  ...snapshotCodes,
  ...operationCodes,
} satisfies Record<string, { status: number; meaning: string }>;

export type ErrorCode = keyof typeof errorCodes;
