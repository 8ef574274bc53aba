import { StringDecoder } from 'node:string_decoder';
import { importDatabase } from '../../claim/import-database.js';
import { MB } from '../../config/storage.js';
import type { databaseOperations } from '../../contract/operations/databases.js';
import { noDatabase } from '../../data/postgres/app-databases.js';
import { describeDatabase, readRows, runSql } from '../../data/postgres/queries.js';
import { readTables } from '../../data/postgres/tables.js';
import { findProject } from '../../projects/rows.js';
import { claimRequestOf, type ProjectRequest, projectOf } from '../claiming.js';
import type { ApiDeps } from '../deps.js';
import type { Handlers } from '../handler.js';
import { withBody } from '../uploads.js';

const LOAD_SECONDS = 3600;

export function databaseHandlers({
  publishing,
  databases,
  config,
  accounts,
}: ApiDeps): Handlers<typeof databaseOperations> {
  async function idOf(request: ProjectRequest): Promise<string> {
    const { id } = await findProject(publishing.database, projectOf(request));
    if (await databases.has(id)) return id;
    throw noDatabase();
  }

  return {
    'database.get': async (request, { whileOpen }) => describeDatabase(databases, await idOf(request), whileOpen()),
    'database.rows': async (request, { whileOpen }) =>
      readRows(databases, await idOf(request), request.query, whileOpen()),
    'database.query': async (request, { whileOpen }) => ({
      results: await runSql(databases, await idOf(request), request.body, whileOpen()),
    }),

    async 'database.dump'(request, { whileOpen }) {
      const sql = await databases.sql(await idOf(request), whileOpen());
      return (async function* () {
        const decoder = new StringDecoder();
        for await (const bytes of sql ?? []) yield decoder.write(bytes);
      })();
    },

    'database.upload': (request, { whileOpen }) =>
      withBody(request, async ({ body }) => {
        const id = await idOf(request);
        const signal = whileOpen(LOAD_SECONDS);
        const { storageBytes } = await accounts.limitsOf(request.caller.account.id);
        const mostBytes = Math.min(config.maxDumpMb * MB, storageBytes ?? Infinity);
        const copy = await databases.stage(id, body, { signal, mostBytes, isUpload: true });
        return { uploadId: copy.id, tables: (await databases.session(id, readTables, { copy, signal })).length };
      }),

    async 'database.import'(request) {
      const { uploadId } = request.body;
      const isUploaded = (await databases.staged(await idOf(request), uploadId)) !== undefined;
      return importDatabase(publishing, { ...claimRequestOf(request), uploadId, isUploaded });
    },
  };
}
