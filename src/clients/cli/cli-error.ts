type Code = 'invalid_usage' | 'not_logged_in' | 'name_in_use' | 'not_confirmed' | 'not_found' | 'stopped';

/** A refusal of the command line's own. The message names the cause and the next step. */
export class CliError extends Error {
  constructor(
    readonly code: Code,
    message: string,
    readonly extra: { deploymentId?: string } = {},
  ) {
    super(message);
  }
}
