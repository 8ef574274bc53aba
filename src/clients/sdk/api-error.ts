import type { Problem } from '../../contract/problem.js';

/**
 * A request that was refused or got no answer. `code` is the server's stable code, or one of the client's own:
 * `unreachable`, `unexpected_answer` and `invalid_options`. The message names the cause and the next step.
 */
export class ApiError extends Error {
  override readonly name = 'ApiError';

  constructor(
    readonly code: string,
    message: string,
    /** The HTTP status; 0 when there was no answer. */
    readonly status = 0,
    /** The server's problem document, with members such as `suggestion`. */
    readonly problem?: Problem,
  ) {
    super(message);
  }
}

export const hasCode = (error: unknown, code: string): error is ApiError =>
  error instanceof ApiError && error.code === code;
