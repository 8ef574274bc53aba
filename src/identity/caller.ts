import type { Account, Token } from '../contract/accounts.js';
import { isWithin } from '../contract/names.js';

/** Who is making a request. */
export interface Caller {
  account: Account;
  token: Token;
  /** The hash of the secret that was sent, to tell later whether the token still has it. */
  hash: string;
  /** The line of the admin token that this token is, or descends from. */
  adminLine: string | null;
}

export const isAdmin = ({ account, token }: Caller) => account.admin && token.project === null;

/** Whether the token's scope covers a project of its account. A project's token covers its previews. */
export function covers({ token }: Caller, project: string): boolean {
  return token.project === null || isWithin(project, token.project);
}
