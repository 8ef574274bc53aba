import { groupBy, overlaps } from './timeline.js';
import { broken, excused, HELD, heldIf } from './verdicts.js';

/** A message that was sent, but not yet recorded as sent, goes again after this long. */
const RESEND_MS = 60_000;

/** Killed apps also cause emails on incidents, which are of no deployment. */
const byDeployment = (emails) =>
  groupBy(
    emails.filter(({ messageId }) => !messageId.startsWith('<incident-')),
    ({ messageId }) => messageId.slice(1, messageId.indexOf('@')),
  );

export const emails = {
  *'an email tells the owner of a real failure, once'({ emails, deployments, recipients, faults }) {
    for (const [id, copies] of byDeployment(emails)) {
      const { status, project, ended } = deployments.get(id) ?? {};
      const isRight = ({ to, text }) => String(to) === recipients[project] && text.includes(id);
      const hitSender = (fault) =>
        fault.kind === 'kill' && overlaps(fault, { start: ended.at, end: ended.at + RESEND_MS });
      if (status !== 'failed' || !copies.every(isRight))
        yield broken(`${copies[0].to} got mail on ${id}, which is ${status}`);
      else if (copies.length === 1) yield HELD;
      else if (copies.length <= 1 + faults.filter(hitSender).length)
        yield excused('sent again, with the same Message-ID, after a kill');
      else yield broken(`the email on ${id} came ${copies.length} times`);
    }
  },

  *'a failure is emailed, unless it repeats the one before'({ emails, unsentEmails, deploymentsOf }) {
    const sent = byDeployment(emails);
    for (const all of deploymentsOf.values()) {
      const tried = all.filter(({ status }) => status === 'succeeded' || status === 'failed');
      for (const [index, { id, status, source }] of tried.entries()) {
        if (status !== 'failed') continue;
        const repeats = tried[index - 1]?.status === 'failed' && tried[index - 1].source === source;
        if (!repeats && !sent.has(id) && unsentEmails.includes(id)) yield excused('still in the outbox at the end');
        else
          yield heldIf(
            sent.has(id) !== repeats,
            () => `${id} ${repeats ? 'repeats a failure, and got an' : 'got no'} email`,
          );
      }
    }
  },
};
