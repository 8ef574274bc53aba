import type { Snapshot } from './snapshots.js';

/** Why a snapshot was taken, as every client words it. */
export function reasonOf({ reason, before }: Snapshot): string {
  const deployment = before === null ? '' : ` #${before}`;
  return {
    deployment: `before deployment${deployment}`,
    restore: `before restore${deployment}`,
    daily: 'daily',
    request: 'on request',
    backup: 'from a backup',
  }[reason];
}
