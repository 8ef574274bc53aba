import { setImmediate as breathe } from 'node:timers/promises';
import { type RawBuilder, sql } from 'kysely';
import type { Database } from '../../database/database.js';

const ROWS_PER_STATEMENT = 2000;

/** Slices that each fit a statement. SQLite runs on the event loop, which gets a turn between them. */
export async function* slices<T>(items: readonly T[]): AsyncGenerator<T[]> {
  for (let at = 0; at < items.length; at += ROWS_PER_STATEMENT) {
    if (at > 0) await breathe();
    yield items.slice(at, at + ROWS_PER_STATEMENT);
  }
}

/** The right side of `in`, as one parameter, so that lists of every length share a prepared statement. */
export function listOf({ dialect }: Database, values: readonly string[]): RawBuilder<string> {
  return dialect === 'sqlite'
    ? sql`(select value from json_each(${JSON.stringify(values)}))`
    : sql`(select unnest(${values}::text[]))`;
}

/** A table of `key` and `value`, likewise from one parameter. */
export function pairsOf({ dialect }: Database, pairs: Record<string, number>): RawBuilder<unknown> {
  const json = JSON.stringify(pairs);
  return dialect === 'sqlite' ? sql`json_each(${json})` : sql`json_each_text(${json}::json)`;
}

/** The condition for these blobs of the account. */
export const blobsAmong = (database: Database, accountId: string, hashes: readonly string[]) =>
  sql<boolean>`account_id = ${accountId} and hash in ${listOf(database, hashes)}`;
