export interface Command {
  argv: string[];
  /** The command as its author wrote it, for logs and errors. */
  label?: string;
  /** Relative to the source's root. */
  cwd: string;
  /** Defaults, beneath the project's own env. */
  env?: Record<string, string>;
}

export type RuntimeName = 'process' | 'docker' | 'swarm';

/** Who supplied the code: an admin token, a narrower token of the admin's account, or another account. */
export type Trust = 'admin-token' | 'admin-account' | 'tenant';
