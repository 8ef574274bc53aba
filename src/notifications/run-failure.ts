import type { Config } from '../config/config.js';
import { appUrl } from '../config/public-url.js';
import type { Queries } from '../database/database.js';
import type { ProjectRow } from '../database/tables/publishing.js';
import type { RunRow } from '../database/tables/runs.js';
import { excerptOf } from '../logs/buffer.js';
import { isoTime, readDeployment } from '../projects/deployment-views.js';
import { toRun } from '../projects/run-views.js';
import { quote, recipientOf } from './failure-email.js';
import { enqueueEmail, enqueueEvent } from './outbox.js';

const HOUR_MS = 3_600_000;
/** Less than a day, so that each failure of a daily schedule is reported. */
const WHILE_FAILING_MS = 22 * HOUR_MS;
/** For a schedule that fails and succeeds by turns. */
const AFTER_RECOVERY_MS = HOUR_MS;

/** Notes the result of a schedule's run, and reports a failure unless the owner has lately heard of one. */
export async function notifyOfRun(tx: Queries, config: Config, project: ProjectRow, run: RunRow): Promise<void> {
  if (run.status !== 'succeeded' && run.status !== 'failed') return;
  const update = tx.db.updateTable('schedules').where('project_id', '=', project.id).where('service', '=', run.service);
  if (run.status === 'succeeded') return void (await update.set({ failing: 0, recovered: 1 }).execute());

  const schedule = await update.set({ failing: 1 }).returningAll().executeTakeFirst();
  if (!schedule || project.live_id === null) return;
  const quietMs = schedule.recovered ? AFTER_RECOVERY_MS : WHILE_FAILING_MS;
  if (schedule.notified_at !== null && (run.finished_at ?? 0) < schedule.notified_at + quietMs) return;
  await update.set({ notified_at: tx.now, recovered: 0 }).execute();

  const deployment = await readDeployment(tx, project.live_id, (slug, isPreview) => appUrl(config, slug, isPreview));
  const data = { run: toRun(run, project), deployment };
  await enqueueEvent(tx, project, run.id, { type: 'run.failed', timestamp: data.run.finishedAt ?? '', data });
  const to = config.smtpUrl && (await recipientOf(tx, config, project.account_id));
  if (to) await enqueueEmail(tx, run.id, { to, ...(await emailAbout(tx, project, run)) });
}

async function emailAbout({ db }: Queries, project: ProjectRow, run: RunRow) {
  const { output } = await db.selectFrom('runs').select('output').where('id', '=', run.id).executeTakeFirstOrThrow();
  const due = run.due_at === null ? 'started by hand' : `due at ${isoTime(run.due_at)}`;
  const paragraphs = [
    `The schedule "${run.service}" of ${project.name} failed (run ${run.id}, ${due}).`,
    `Cause:\n${quote(run.reason ?? '')}`,
    output && `End of the output:\n${quote(excerptOf(output))}`,
    'The schedule goes on. While it keeps failing, about one email a day is sent. `shiponce runs list` shows every run.',
  ];
  return {
    subject: `Shiponce: the schedule "${run.service}" of ${project.name} failed`,
    text: `${paragraphs.filter(Boolean).join('\n\n')}\n`,
  };
}
