import { setImmediate as breathe } from 'node:timers/promises';
import type { z } from 'zod';
import { type ManifestBody, manifestBody } from '../contract/sources.js';
import { messageOf, ShiponceError } from '../errors/error.js';
import { slices } from './ledger/lists.js';

/** More than the largest real manifest has. A body of nothing but `{},` would take twenty times its size to parse. */
const MAX_VALUES = 1_500_000;
const [COMMA, BRACKET, BRACE] = Buffer.from(',[{');

/** Parses the body of a manifest request in bounded memory, a slice at a time, and stops at its first fault. */
export async function parseManifestRequest(bytes: Buffer): Promise<ManifestBody> {
  let values = 0;
  for (let at = 0; at < bytes.length; at++) {
    if (bytes[at] === COMMA || bytes[at] === BRACKET || bytes[at] === BRACE) values++;
  }
  if (values > MAX_VALUES)
    throw new ShiponceError('source_too_large', 'The manifest lists too much. Publish fewer files.');
  const { files, base } = jsonOf(bytes) ?? {};
  await breathe();

  const { shape } = manifestBody;
  const hasRemoved = Array.isArray(base?.removed);
  const rest = checked(shape.base, hasRemoved ? { ...base, removed: [] } : base, 'base');
  return {
    files: await checkedList(shape.files, files, 'files'),
    base: rest && {
      ...rest,
      removed: await checkedList(shape.base.unwrap().shape.removed, base?.removed, 'base.removed'),
    },
  };
}

function jsonOf(bytes: Buffer): { files?: unknown; base?: { removed?: unknown } } | null {
  try {
    return JSON.parse(new TextDecoder().decode(bytes));
  } catch (error) {
    throw new ShiponceError('invalid_request', `The body is not JSON (${messageOf(error)}). Send { "files": [...] }.`);
  }
}

async function checkedList<T>(schema: z.ZodType<T[]>, list: unknown, name: string): Promise<T[]> {
  if (!Array.isArray(list)) return checked(schema, list, name);
  const items: T[] = [];
  for await (const slice of slices(list)) items.push(...checked(schema, slice, name, items.length));
  return items;
}

function checked<T>(schema: z.ZodType<T>, value: unknown, name: string, firstIndex = 0): T {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  const steps = issue?.path.map((step) => (typeof step === 'number' ? step + firstIndex : String(step))) ?? [];
  throw new ShiponceError('invalid_request', `${[name, ...steps].join('.')}: ${issue?.message}.`);
}
