import { logTail } from '../claim/logs.js';
import type { Config } from '../config/config.js';
import { appUrl } from '../config/public-url.js';
import type { DeploymentError } from '../contract/deployments.js';
import { failureText } from '../contract/failure-text.js';
import type { Queries } from '../database/database.js';
import { ADMIN_ACCOUNT } from '../database/tables/accounts.js';
import type { DeploymentRow, ProjectRow } from '../database/tables/publishing.js';
import { plain } from '../logs/plain-text.js';
import { conditionOf } from '../releases/condition.js';
import type { Email } from './mailer.js';

const TAIL_LINES = 40;
const TAIL_CHARACTERS = 8000;

/** The email about a failed deployment, unless it has no recipient or repeats the failure before it. */
export async function failureEmail(
  tx: Queries,
  config: Config,
  project: ProjectRow,
  deployment: DeploymentRow,
): Promise<Email | undefined> {
  const to = await recipientOf(tx, config, project.account_id);
  if (!to || (await repeatsFailure(tx, deployment))) return undefined;

  const error = JSON.parse(deployment.error ?? '{}') as DeploymentError;
  // It is a question to the agent, and nothing has gone wrong.
  if (error.code === 'drop_not_confirmed') return undefined;
  const tail = (await logTail(tx, deployment.id, TAIL_LINES)).slice(-TAIL_CHARACTERS).trimEnd();
  const paragraphs = [
    `The ${deployment.kind} of ${project.name} failed (deployment ${deployment.number}, ${deployment.id}).`,
    await whatVisitorsSee(tx, config, project),
    `Cause (${error.code}):\n${quote(failureText(error))}`,
    tail && `End of the log:\n${quote(tail)}`,
    'If the same files and settings fail again, no further email is sent.',
  ];
  return {
    to,
    subject: `Shiponce: the ${deployment.kind} of ${project.name} failed`,
    text: `${paragraphs.filter(Boolean).join('\n\n')}\n`,
  };
}

/** Indented, so that a build's output cannot pass for the email's own words. */
export const quote = (text: string) => plain(text).replace(/^/gm, '    ');

export async function recipientOf({ db }: Queries, config: Config, accountId: string) {
  if (accountId === ADMIN_ACCOUNT && config.adminEmail) return config.adminEmail;
  return (await db.selectFrom('accounts').select('email').where('id', '=', accountId).executeTakeFirstOrThrow()).email;
}

/** Cancelled and superseded deployments say nothing about their inputs, so they do not end a run of failures. */
async function repeatsFailure({ db }: Queries, deployment: DeploymentRow) {
  const before = await db
    .selectFrom('deployments')
    .select(['status', 'inputs'])
    .where('project_id', '=', deployment.project_id)
    .where('number', '<', deployment.number)
    .where('status', 'in', ['succeeded', 'failed'])
    .orderBy('number', 'desc')
    .limit(1)
    .executeTakeFirst();
  return before?.status === 'failed' && before.inputs === deployment.inputs;
}

async function whatVisitorsSee({ db }: Queries, config: Config, project: ProjectRow) {
  const live = await db
    .selectFrom('deployments')
    .select(['number', 'release_id'])
    .where('id', '=', project.live_id)
    .executeTakeFirst();
  if (!live?.release_id || !project.slug)
    return project.parent_id === null
      ? 'No version of this project is live.'
      : "The preview is not served. The project's live app is not affected.";
  const previous = `The previous version (deployment ${live.number})`;
  const url = appUrl(config, project.slug, project.parent_id !== null);
  const instances = await db
    .selectFrom('instances')
    .select(['state', 'failures'])
    .where('deployment_id', '=', project.live_id)
    .execute();
  return conditionOf(instances) === 'crashed'
    ? `${previous} is not running either. Shiponce keeps trying to start it at ${url}`
    : `${previous} is still live at ${url}`;
}
