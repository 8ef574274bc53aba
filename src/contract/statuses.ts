export const STATUSES = ['queued', 'building', 'releasing', 'succeeded', 'failed', 'cancelled', 'superseded'] as const;
export type Status = (typeof STATUSES)[number];

export const FINAL_STATUSES = ['succeeded', 'failed', 'cancelled', 'superseded'] as const satisfies Status[];
export type FinalStatus = (typeof FINAL_STATUSES)[number];

export const isFinal = (status: Status): status is FinalStatus => FINAL_STATUSES.some((final) => final === status);

/** Every way to change what is live. Each takes the claim and is kept as a deployment. */
export const KINDS = ['publish', 'rollback', 'restore', 'restart', 'rename', 'unpublish', 'delete'] as const;
export type Kind = (typeof KINDS)[number];
