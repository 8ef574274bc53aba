import { z } from 'zod';
import { previewNameOf } from './preview-names.js';

export * from './preview-names.js';

export const projectNameSchema = z
  .string()
  .min(1)
  .refine((name) => (previewNameOf(name)?.parent ?? name).length <= 100, 'A project name may have 100 characters')
  .regex(/^(?!\.{1,2}$)[^\p{Cc}\p{Cs}/\\]+$/u, 'A project name may not hold slashes or control characters')
  .normalize('NFC');

export const slugSchema = z
  .string()
  .regex(
    /^[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?$/,
    'A slug is 1 to 63 lowercase letters, digits and dashes, and neither starts nor ends with a dash',
  );

export const idSchema = z.string().regex(/^[\w-]{1,64}$/, 'This is not an id that Shiponce gave out');
export const digestSchema = z.string().regex(/^[a-f0-9]{64}$/, 'A digest is 64 hexadecimal digits');

export const pageQuery = z.object({
  limit: z.coerce.number<number>().int().min(1).max(200).default(50),
  cursor: z
    .string()
    .max(200)
    .regex(/^\P{Cc}*$/u)
    .optional()
    .describe('`nextCursor` of the page before.'),
});
