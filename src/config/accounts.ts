import { z } from 'zod';
import { count, list, seconds } from './values.js';

const limit = (fallback: number, what: string) =>
  z
    .union([z.literal('none').transform(() => null), count()], 'must be a whole number from 1, or "none"')
    .default(fallback)
    .describe(`${what}, unless the account has its own limit. \`none\` lifts it.`);

const origin = z
  .url({ protocol: /^https?$/, error: 'must list origins such as https://app.example.com' })
  .refine((url) => !url.includes('*'), 'must list each origin in full, with no *')
  .transform((url) => new URL(url).origin);

export const accountSettings = {
  accountProjects: limit(1000, 'Projects that an account may have'),
  accountStorageBytes: limit(10_000_000_000, 'Bytes of files that an account may store'),
  accountAppDiskBytes: limit(5_000_000_000, "Bytes of files and database that each of an account's apps may have"),
  accountRequestsPerMinute: limit(6000, 'API requests a minute for an account'),
  accountBuildSeconds: limit(1800, "How long one of an account's builds may take"),
  accountParallelBuilds: limit(2, 'Builds that an account may run at once'),
  accountParallelRuns: limit(4, 'Scheduled runs and one-off commands that an account may have at once'),
  slugHoldSeconds: seconds().default(1_209_600).describe('How long a freed slug is held back from other accounts.'),
  corsOrigins: list().pipe(z.array(origin)).prefault('').describe('Origins whose pages may call the API.'),
};
