import type { Config } from '../config/config.js';
import { appUrl } from '../config/public-url.js';
import type { IncidentReport } from '../contract/incidents.js';
import type { Queries } from '../database/database.js';
import type { ProjectRow } from '../database/tables/publishing.js';
import { readDeployment } from '../projects/deployment-views.js';
import { whatHappened } from '../projects/incident-views.js';
import { quote, recipientOf } from './failure-email.js';
import { enqueueEmail, enqueueEvent } from './outbox.js';

/** Writes an incident's event and email, in the transaction that marks it as announced. */
export async function enqueueIncident(tx: Queries, config: Config, project: ProjectRow, incident: IncidentReport) {
  const { id, service, message, requests, output, startedAt } = incident;
  const deployment = await readDeployment(tx, incident.deploymentId, (slug, isPreview) =>
    appUrl(config, slug, isPreview),
  );
  await enqueueEvent(tx, project, id, { type: 'app.incident', timestamp: startedAt, data: { incident, deployment } });

  const to = config.smtpUrl && (await recipientOf(tx, config, project.account_id));
  if (!to) return;
  const failed = requests.map(({ method, path, status, count }) => `${status} ${method} ${path} (${count})`);
  const paragraphs = [
    `${project.name} is in trouble at ${deployment.url} (deployment ${deployment.number}), since ${startedAt}.`,
    message,
    failed.length > 0 && `Requests that failed:\n${quote(failed.join('\n'))}`,
    output && `End of its output:\n${quote(output)}`,
    'Shiponce starts a service again when it stops. To go back to an earlier version, roll back. While this goes on, no further email is sent.',
  ];
  const text = `${paragraphs.filter(Boolean).join('\n\n')}\n`;
  await enqueueEmail(tx, id, {
    to,
    subject: `Shiponce: ${service} of ${project.name} ${whatHappened(incident)}`,
    text,
  });
}
