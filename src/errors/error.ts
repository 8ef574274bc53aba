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
  return error instanceof Error ? error.message : String(error);
}
