import type { Outcome } from '../../claim/outcome.js';
import { publish, publishPreview } from '../../claim/publish.js';
import { rerelease, rollback } from '../../claim/rerelease.js';
import { restart } from '../../claim/restart.js';
import { deleteProject, unpublish } from '../../claim/take-offline.js';
import type { Source } from '../../contract/deployments.js';
import { filesOfImage } from '../../contract/images.js';
import { PREVIEW_MARK } from '../../contract/names.js';
import type { publishingOperations } from '../../contract/operations/publishing.js';
import { dryRun } from '../../deploy/dry-run.js';
import { ShiponceError } from '../../errors/error.js';
import type { Caller } from '../../identity/caller.js';
import { claimRequestOf, projectOf, trustOf } from '../claiming.js';
import type { ApiDeps } from '../deps.js';
import type { Handlers } from '../handler.js';

export function publishingHandlers(deps: ApiDeps): Handlers<typeof publishingOperations> {
  const { publishing, sources } = deps;

  async function store({ account, token }: Caller, project: string, source: Source): Promise<string> {
    if (project.includes(PREVIEW_MARK)) {
      throw new ShiponceError(
        'invalid_request',
        `"${PREVIEW_MARK}" marks previews, so a project's name may not hold it. Choose another name, or use the project's previews route.`,
      );
    }
    if ('base' in source) return sources.addChanges(account.id, source, token.project);
    if ('files' in source) return sources.addFiles(account.id, source.files);
    if ('image' in source) return sources.addFiles(account.id, filesOfImage(source.image, source.port));
    await sources.keep(account.id, source.digest, token.project);
    return source.digest;
  }

  /** Stores the files, asks for the claim, and lets go of the files if no deployment comes of it. */
  async function withSource(
    caller: Caller,
    project: string,
    source: Source,
    ask: (digest: string) => Promise<Outcome>,
  ): Promise<Outcome> {
    const digest = await store(caller, project, source);
    // If this fails, the files go at the end of their grace period.
    const withdraw = () => sources.withdraw(caller.account.id, digest).catch(() => {});
    const outcome = await ask(digest).catch(async (error) => {
      // After any other error, the deployment may have been committed.
      if (error instanceof ShiponceError) await withdraw();
      throw error;
    });
    if (outcome.outcome === 'busy' && !outcome.sameInputs) await withdraw();
    return outcome;
  }

  return {
    publish(request) {
      const { caller, params, body } = request;
      return withSource(caller, params.project, body.source, (source) =>
        publish(publishing, { ...claimRequestOf(request), ...body, source, trust: trustOf(caller) }),
      );
    },

    async plan(request) {
      const { caller, params, body } = request;
      const digest = await store(caller, params.project, body.source);
      return dryRun(deps, projectOf(request), digest).finally(() => sources.withdraw(caller.account.id, digest));
    },

    preview(request) {
      const { caller, params, body } = request;
      return withSource(caller, params.project, body.source, (source) =>
        publishPreview(publishing, { ...claimRequestOf(request), ...body, source, trust: trustOf(caller) }),
      );
    },

    rollback: (request) => rollback(publishing, { ...claimRequestOf(request), ...request.body }),
    restart: (request) =>
      restart(publishing, { ...claimRequestOf(request), ...request.body, trust: trustOf(request.caller) }),
    rename: (request) => rerelease(publishing, { ...claimRequestOf(request), ...request.body }),
    unpublish: (request) => unpublish(publishing, claimRequestOf(request)),

    async delete(request) {
      // A project's token may sit in a browser, and nothing brings a deleted project back.
      if (request.caller.token.project === request.params.project) {
        throw new ShiponceError(
          'forbidden',
          "A project's own token cannot delete it. Use a token for the whole account, or unpublish.",
        );
      }
      return deleteProject(publishing, { ...claimRequestOf(request), ...request.query });
    },
  };
}
