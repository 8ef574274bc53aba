import { parse } from 'dotenv';
import type { FastifyRequest } from 'fastify';
import type { Publishing } from '../../claim/publishing.js';
import { projectParams } from '../../contract/names.js';
import { type EnvPatch, envAnswer, envImportBody, envPatch } from '../../contract/projects.js';
import { ShiponceError } from '../../errors/error.js';
import { describeEnv, patchEnv } from '../../projects/env.js';
import { findProject } from '../../projects/rows.js';
import type { Runtime } from '../../runtimes/runtime.js';
import type { App } from '../app.js';
import { projectOf, trustOf } from '../claiming.js';

export function envRoutes(
  app: App,
  { publishing, runtime }: { publishing: Publishing; runtime: Pick<Runtime, 'name'> },
): void {
  const { database, keyring } = publishing;
  const config = { access: 'project' } as const;
  const schema = { params: projectParams, response: { 200: envAnswer } };

  function change(request: FastifyRequest<{ Params: { project: string } }>, patch: EnvPatch) {
    // A variable such as NODE_OPTIONS is code, which the admin's next publish would run on the host.
    if (runtime.name === 'process' && trustOf(request.caller) === 'admin-account') {
      throw new ShiponceError(
        'isolation_unavailable',
        'Apps on this server run with no isolation, so only an admin token may change their env. Use one, or install Docker.',
      );
    }
    return patchEnv(publishing, projectOf(request), patch);
  }

  app.get(
    '/v1/projects/:project/env',
    { config, schema: { ...schema, summary: "The names of a project's variables" } },
    async (request) => describeEnv(keyring, database, await findProject(database, projectOf(request))),
  );

  app.patch(
    '/v1/projects/:project/env',
    { config, schema: { ...schema, summary: 'Set or remove variables for the next publish', body: envPatch } },
    (request) => change(request, request.body),
  );

  app.post(
    '/v1/projects/:project/env/import',
    { config, schema: { ...schema, summary: 'Set variables from a .env file', body: envImportBody } },
    (request) => change(request, readDotenv(request.body.dotenv)),
  );
}

function readDotenv(text: string): EnvPatch {
  const { data, error } = envPatch.safeParse(parse(text));
  const [issue] = error?.issues ?? [];
  if (issue)
    throw new ShiponceError(
      'invalid_request',
      `${String(issue.path[0])}: ${issue.message}. Nothing was imported; correct the file and import it again.`,
    );
  if (!data || Object.keys(data).length === 0) {
    throw new ShiponceError(
      'invalid_request',
      'The file has no NAME=value line. Check that it is the right file, and that it is saved as UTF-8.',
    );
  }
  return data;
}
