import type { Run } from '../contract/runs.js';
import type { RunRow } from '../database/tables/runs.js';
import { isoTime } from './deployment-views.js';

/** All but the output, which is large. */
export const RUN_COLUMNS = [
  'id',
  'project_id',
  'number',
  'service',
  'kind',
  'status',
  'due_at',
  'started_by',
  'command',
  'deployment_id',
  'release_id',
  'volume_owner',
  'scope',
  'fence',
  'lease_until',
  'stop_as',
  'exit_code',
  'reason',
  'created_at',
  'started_at',
  'finished_at',
] as const satisfies (keyof RunRow)[];

export const toRun = (row: RunRow, project: { name: string }): Run => ({
  id: row.id,
  project: project.name,
  number: row.number,
  service: row.service,
  kind: row.kind,
  status: row.status,
  command: row.command,
  deploymentId: row.deployment_id,
  exitCode: row.exit_code,
  reason: row.finished_at === null ? null : row.reason,
  startedBy: row.started_by,
  dueAt: isoTime(row.due_at),
  createdAt: new Date(row.created_at).toISOString(),
  startedAt: isoTime(row.started_at),
  finishedAt: isoTime(row.finished_at),
});
