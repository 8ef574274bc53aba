import { messageOf } from './error.js';

/** A host with several addresses fails with an AggregateError, which has no message of its own. */
export function fullMessageOf(error: unknown): string {
  return (error instanceof AggregateError ? error.errors : [error]).map(messageOf).join('; ');
}
