import { planSource } from '../../build/plan-source.js';
import type { Claim } from '../../claim/claim.js';
import type { ErrorCode } from '../../errors/codes.js';
import { ShiponceError } from '../../errors/error.js';
import type { Hosting } from '../../supervise/hosting.js';
import { diagnose } from './diagnose.js';
import { Places } from './places.js';

const FIX_FOR_ANY: Partial<Record<ErrorCode, string>> = {
  build_failed: "Correct what the build's output shows, then publish again.",
  release_command_failed: "Correct what the release command's output shows, then publish again.",
  start_failed: "Correct what the message and the app's output show, then publish again.",
  health_check_failed: 'Make the app answer as the message says, then publish again.',
};

/** The same error with its service, place and fix, if it came from the app's own commands. */
export async function explained(hosting: Hosting, claim: Claim<string>, error: unknown): Promise<unknown> {
  if (!(error instanceof ShiponceError) || claim.source === null || claim.signal.aborted) return error;
  const fix = FIX_FOR_ANY[error.code];
  if (!fix) return error;
  try {
    const { source, plan } = await planSource(hosting, claim, claim.source);
    const named = error.extra.service;
    const service = plan.services.find(({ name }) => name === named || plan.services.length === 1);
    const [stated] = error.message.split('\n', 1);
    const output = `${stated}\n${error.extra.output ?? ''}`;
    const found = await diagnose(output, new Places(source, service?.root ?? ''), Object.keys(claim.env));
    return new ShiponceError(error.code, error.message, {
      service: named ?? service?.name,
      diagnosis: { fix, ...found },
    });
  } catch (failure) {
    hosting.logger.warn({ err: failure, deployment: claim.deploymentId }, 'A failure could not be diagnosed');
    return error;
  }
}
