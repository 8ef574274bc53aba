import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import pg from 'pg';
import { describe, onTestFinished } from 'vitest';
import { openDatabase } from '../../src/database/open.js';
import { folder } from './folders.js';

export const postgresUrl = process.env.SHIPONCE_TEST_POSTGRES_URL;

/** Declares the suite once for each database. */
export function onEachDatabase(title, suite) {
  describe(`${title} on SQLite`, () => suite('sqlite'));
  describe.skipIf(!postgresUrl)(`${title} on PostgreSQL`, () => suite('postgres'));
}

/** The path or URL of an empty database that lasts for one test. On PostgreSQL it is a schema of its own. */
export async function emptyDatabase(dialect) {
  if (dialect === 'sqlite') return join(folder(), 'shiponce.db');
  const schema = `test_${randomBytes(8).toString('hex')}`;
  await administer(`create schema ${schema}`);
  onTestFinished(() => administer(`drop schema ${schema} cascade`));
  return `${postgresUrl}?options=${encodeURIComponent(`-c search_path=${schema}`)}`;
}

/** An open, migrated database that lasts for one test. */
export async function testDatabase(dialect = 'sqlite') {
  const database = await openDatabase(await emptyDatabase(dialect));
  onTestFinished(() => database.close());
  return database;
}

async function administer(statement) {
  const client = new pg.Client(postgresUrl);
  await client.connect();
  await client.query(statement).finally(() => client.end());
}
