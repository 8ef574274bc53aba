import type { Trust } from '../contract/release.js';
import { ShiponceError } from '../errors/error.js';
import { differingNames, envOf } from '../projects/env.js';
import { findLiveService } from '../projects/services.js';
import { keepsRunning } from '../releases/release.js';
import { admit, type ClaimRequest } from './admit.js';
import type { Outcome } from './outcome.js';
import type { Publishing } from './publishing.js';

const LEAST_TRUSTED_FIRST: Trust[] = ['tenant', 'admin-account', 'admin-token'];

/**
 * Starts the live services again, with today's env. If that has changed, a new release is made from the live source,
 * which reuses every build that does not read env.
 */
export function restart(
  publishing: Publishing,
  request: ClaimRequest & { service?: string; trust: Trust },
): Promise<Outcome> {
  const { service } = request;
  return admit(
    publishing,
    { ...request, options: { ...request.options, restart: service ?? true } },
    {
      asked: ['restart', service],
      needsFreeClaim: true,
      async intend(tx, project, { live }) {
        if (!live?.release_id)
          throw new ShiponceError('not_live', `"${project.name}" has no live app to restart. Publish it first.`);
        if (service !== undefined && !keepsRunning(await findLiveService(tx, project, service))) {
          throw new ShiponceError(
            'invalid_request',
            `"${service}" is a site or a schedule, so it has no process to restart. To apply changed env, name no service.`,
          );
        }
        const same = { kind: 'restart', source: live.source, slug: project.slug, rollback_of: null } as const;
        const env = await envOf(publishing.keyring, tx, project);
        if (differingNames(publishing.keyring, env, live.env).length === 0)
          return { ...same, env: live.env, trust: live.trust, release_id: live.release_id };
        // A variable can be code, so the new release is trusted no more than whoever asks for it.
        const trust = LEAST_TRUSTED_FIRST.find((each) => each === live.trust || each === request.trust) ?? 'tenant';
        return { ...same, env, trust, release_id: null };
      },
    },
  );
}
