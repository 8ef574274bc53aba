import { parse } from 'dotenv';
import { PREVIEW_MARK, previewNameOf } from '../../contract/names.js';
import type { envOperations } from '../../contract/operations/env.js';
import { type EnvPatch, envPatch } from '../../contract/projects.js';
import { ShiponceError } from '../../errors/error.js';
import { describeEnv, patchEnv, type WhichEnv } from '../../projects/env.js';
import { findProject } from '../../projects/rows.js';
import { type ProjectRequest, projectOf, trustOf } from '../claiming.js';
import type { ApiDeps } from '../deps.js';
import type { Handlers } from '../handler.js';

export function envHandlers({ publishing, runtime }: ApiDeps): Handlers<typeof envOperations> {
  const { database, keyring } = publishing;

  function change(request: ProjectRequest & { query: WhichEnv }, patch: EnvPatch) {
    // A variable such as NODE_OPTIONS is code, which the admin's next publish would run on the host.
    if (runtime.name === 'process' && trustOf(request.caller) === 'admin-account') {
      throw new ShiponceError(
        'isolation_unavailable',
        'Apps on this server run with no isolation, so only an admin token may change their env. Use one, or install Docker.',
      );
    }
    const ref = projectOf(request);
    if (ref.project.includes(PREVIEW_MARK) && !previewNameOf(ref.project)) {
      throw new ShiponceError(
        'invalid_request',
        `"${PREVIEW_MARK}" marks previews, whose names are a project's, the mark, and a label of 1 to 20 lowercase letters, digits and dashes. Correct the name.`,
      );
    }
    if (request.query.previews && ref.project.includes(PREVIEW_MARK)) {
      throw new ShiponceError(
        'invalid_request',
        'A preview has no previews. Set these on the project that it belongs to.',
      );
    }
    return patchEnv(publishing, ref, patch, request.query);
  }

  return {
    'env.list': async (request) =>
      describeEnv(keyring, database, await findProject(database, projectOf(request)), request.query),
    'env.update': async (request) => change(request, request.body),
    'env.import': async (request) => change(request, readDotenv(request.body.dotenv)),
  };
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
