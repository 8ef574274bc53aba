import { randomBytes, scryptSync } from 'node:crypto';
import type { Queries } from '../database/database.js';
import { newId } from '../database/ids.js';
import { settle } from '../database/meta.js';

export const ADMIN_TOKEN_ID = 'admin';

/**
 * The admin token is a setting and has no row, so replacing it revokes nothing in the database. Instead it has a line,
 * which each token that descends from it in the admin's account records, and a process accepts only its own line. So a
 * replaced admin token takes those tokens with it, and a start with a wrong one loses nothing.
 */
export async function lineOf(database: Queries, adminToken: string): Promise<string> {
  return settle(database, await keyOf(database, adminToken), newId('l'));
}

/** Makes a secret that continues the line once the operator sets it as the admin token. */
export async function nextAdminToken(database: Queries, line: string): Promise<string> {
  const secret = `admin_${randomBytes(32).toString('base64url')}`;
  await settle(database, await keyOf(database, secret), line);
  return secret;
}

// An operator may have chosen a weak admin token, so the database gets a salted, slow hash of it.
async function keyOf(database: Queries, adminToken: string): Promise<string> {
  const salt = await settle(database, 'admin-salt', newId('s'));
  return `admin-line:${scryptSync(adminToken, salt, 16, { N: 4096 }).toString('hex')}`;
}
