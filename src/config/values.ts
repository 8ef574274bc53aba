import { z } from 'zod';

/** Parsers for values that arrive as environment text. */
export const port = () => z.coerce.number().int().min(0).max(65535);
export const count = () => z.coerce.number().int().min(1);
export const seconds = () => z.coerce.number().positive().max(2_000_000);
export const list = () =>
  z.string().transform((text) =>
    text
      .split(',')
      .map((item) => item.trim())
      .filter(Boolean),
  );

const addressOrRange = z.union(
  [z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6()],
  'must list IP addresses or ranges, such as 10.0.0.0/8',
);
export const addressRanges = () => list().pipe(z.array(addressOrRange)).prefault('');
