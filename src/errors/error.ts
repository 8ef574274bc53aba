import type { ErrorCode } from './codes.js';

/** A failure that the user can act on. The message names the cause and the next step. */
export class ShiponceError extends Error {
  override readonly name = 'ShiponceError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    /** Further members of the problem document, such as `suggestion`. */
    readonly extra: Record<string, unknown> = {},
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  // A host with several addresses fails with an AggregateError that has no message of its own.
  if (error instanceof AggregateError && !error.message) return error.errors.map(messageOf).join('; ');
  return error instanceof Error ? error.message : String(error);
}
