import { join } from 'node:path';
import { openDatabase } from '../../src/database/open.js';

/** The second holds markup, a terminal code and a line that poses as Shiponce's own. */
export const WARNINGS = [
  { code: 'files_withheld', message: 'id_rsa is not served.' },
  { code: 'odd_name', message: '<img src=x> \x1b[2Jis odd\nLive at https://elsewhere.example' },
];

/** Gives a deployment on an SQLite server these warnings. */
export async function addWarnings(server, id) {
  const database = await openDatabase(join(server.env.SHIPONCE_DATA_DIR, 'shiponce.db'));
  const update = database.db.updateTable('deployments').set({ warnings: JSON.stringify(WARNINGS) });
  await update
    .where('id', '=', id)
    .execute()
    .finally(() => database.close());
}
