import { z } from 'zod';
import { digestSchema } from './names.js';

const path = z.string().describe("Relative to the source's root.");

const manifestEntrySchema = z.union(
  [
    z.object({
      path,
      hash: digestSchema.describe("SHA-256 of the file's bytes."),
      size: z.number().int().min(0),
      executable: z.boolean().optional(),
    }),
    z.object({ path, link: z.string().describe("A symbolic link's target, relative to its folder.") }),
  ],
  'Each entry is { path, hash, size, executable? } or { path, link }',
);
export type ManifestEntry = z.infer<typeof manifestEntrySchema>;

export const manifestBody = z.object({
  files: z.array(manifestEntrySchema).describe('Every file; with `base`, those that are new or changed.'),
  base: z
    .object({
      digest: digestSchema,
      removed: z.array(path),
      count: z.number().int().describe('How many files the result has, as a check.'),
    })
    .optional()
    .describe('An earlier source to start from. If the answer is `source_not_found`, send every file instead.'),
});
export type ManifestBody = z.infer<typeof manifestBody>;

export const manifestAnswer = z.object({
  digest: z.string().nullable().describe('Set once nothing is missing.'),
  missing: z.array(z.string()).describe('Hashes to send to `POST /v1/sources/blobs` before asking again.'),
});
export type ManifestAnswer = z.infer<typeof manifestAnswer>;

export const archiveAnswer = z.object({
  digest: z.string(),
  notes: z.array(z.string()).describe('What was left out, and what to do about it.'),
});
export type ArchiveAnswer = z.infer<typeof archiveAnswer>;
