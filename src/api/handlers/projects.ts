import type { projectOperations } from '../../contract/operations/projects.js';
import type { Project } from '../../contract/projects.js';
import type { ProjectRow } from '../../database/tables/publishing.js';
import { covers } from '../../identity/caller.js';
import { describeErrors } from '../../projects/incident-views.js';
import { describeProjects, listProjects } from '../../projects/project-views.js';
import { findProject } from '../../projects/rows.js';
import { findLiveService } from '../../projects/services.js';
import { changeSettings } from '../../projects/settings.js';
import { isSlugAvailable, withRandomSuffix } from '../../projects/slugs.js';
import { appOutput } from '../../supervise/app-output.js';
import { projectOf } from '../claiming.js';
import type { ApiDeps } from '../deps.js';
import type { Handlers } from '../handler.js';

export function projectHandlers({ publishing, runtime }: ApiDeps): Handlers<typeof projectOperations> {
  const { database } = publishing;
  const describe = async (row: ProjectRow) => ({ project: (await describeProjects(publishing, [row]))[0] as Project });

  return {
    'projects.list': ({ caller, query }) =>
      listProjects(publishing, { ...query, accountId: caller.account.id, only: caller.token.project }),

    'projects.get': async (request) => describe(await findProject(database, projectOf(request))),

    'projects.update': async (request) => describe(await changeSettings(publishing, projectOf(request), request.body)),

    'projects.previews': ({ caller, params, query }) =>
      listProjects(publishing, { ...query, accountId: caller.account.id, previewsOf: params.project }),

    async 'projects.logs'(request, { whileOpen }) {
      const project = await findProject(database, projectOf(request));
      const { service, lines, follow } = request.query;
      if (service !== undefined) await findLiveService(database, project, service);
      return appOutput({ publishing, runtime }, project.id, {
        service,
        lines,
        follow: follow ? whileOpen() : undefined,
      });
    },

    'projects.errors': async (request) => describeErrors(database, await findProject(database, projectOf(request))),

    async 'projects.checkSlug'({ caller, params: { slug }, query: { project } }) {
      const available = await isSlugAvailable(
        publishing,
        { accountId: caller.account.id, project: project && covers(caller, project) ? project : '' },
        slug,
      );
      return {
        slug,
        url: publishing.urlOf(slug) ?? '',
        available,
        ...(!available && { suggestion: withRandomSuffix(slug) }),
      };
    },
  };
}
