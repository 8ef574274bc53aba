import { timelineOf } from './checker/timeline.js';

/** Forgeries start from the last two deployments of a project. Every run ends on a failure and a success in `p0`. */
const forging = (edit) => (history) => {
  const { deploymentsOf, requests } = timelineOf(history);
  const all = deploymentsOf.get('p0');
  const live = all.findLast(({ status }) => status === 'succeeded');
  const failed = all.findLast(({ status }) => status === 'failed');
  const older = all.findLast(({ status, number }) => status === 'succeeded' && number < failed.number);
  const request = requests.find(({ body }) => body.deployment?.id === live.id);
  const later = { start: history.end, end: history.end + 1 };
  const answer = (status, body, more) => history.calls.push({ ...request, ...later, status, body, ...more });
  const visit = (status, text) => history.visits.push({ gateway: 'a', project: 'p0', ...later, status, text });
  const endAs = ({ ended }, fields) => Object.assign(ended.new, fields);
  edit({ history, live, failed, older, answer, visit, endAs });
};

const without = (history, row) => history.audit.splice(history.audit.indexOf(row), 1);

/** A visit to older files, from a gateway that the deployment named or not, and whose health check passed or not. */
export const forgeLagging = ({ named, passed }) =>
  forging(({ history, visit, endAs, live, older }) => {
    const warning = { code: 'gateways_behind', message: `These have not switched: folder/${named}.` };
    endAs(live, { warnings: JSON.stringify([warning]) });
    history.audit = history.audit.filter(({ what }) => what !== 'silence');
    history.gateways = [];
    history.healthChecks = [{ gateway: 'a', start: history.end - 1, end: history.end, passed }];
    history.visits = [];
    visit(200, older.version.name);
  });

/** For each rule, an edit that turns a sound history into one that breaks it. */
export const FORGERIES = {
  'a claim passes on only when its deployment ends': forging(({ history, failed }) => without(history, failed.ended)),
  'files that are under way or live are not deployed again': forging(({ history, live }) =>
    history.audit.push({ ...live.created, seq: 2 ** 31, new: { ...live.created.new, id: 'twin' } }),
  ),
  'an idempotency key names one deployment': forging(({ answer, older }) => answer(202, { deployment: older })),
  'a build runs once for each pick-up at most': forging(({ history, older }) =>
    history.builds.push(...older.pickUps.map(() => older.version.name), older.version.name),
  ),
  'a refusal is "in progress", or "unavailable", and never a fault': forging(({ answer }) =>
    answer(409, { code: 'slug_taken' }),
  ),
  '"in progress" names the running deployment, and says if it has the same files': forging(({ answer, live }) =>
    answer(409, { code: 'publish_in_progress', deploymentId: live.id, sameInputs: true }, { start: 2 ** 50 }),
  ),
  '"already live" is said only of files that are': forging(({ answer, older }) =>
    answer(200, { alreadyLive: true, deployment: older }, { source: older.source, start: 2 ** 50 }),
  ),
  'a final status never changes, in the database or in an answer': forging(({ answer, live }) =>
    answer(200, { deployment: { id: live.id, status: 'failed' } }),
  ),
  'what succeeded was promoted, and what was promoted succeeded': forging(({ endAs, failed }) =>
    endAs(failed, { status: 'succeeded' }),
  ),
  'only broken files fail, and for their own reason': forging(({ endAs, live }) =>
    endAs(live, { status: 'failed', error: '{"code":"interrupted"}' }),
  ),
  'only what a client cancelled is cancelled': forging(({ endAs, failed }) => endAs(failed, { status: 'cancelled' })),
  'a claim is taken from its owner only after a lease of silence': forging(({ live: { promoted } }) => {
    promoted.old.heartbeat_at = promoted.at - 100;
    promoted.new.owner = 'another';
  }),
  'a deployment ends within 180 s': forging(({ live }) => {
    live.ended.at += 180_001;
  }),
  'every project can be published after the faults': forging(({ history }) => history.closing.push({ project: 'p0' })),
  'only the owner of the claim promotes': forging(({ live }) => Object.assign(live.promoted, { by: 'another' })),
  'each live deployment is newer than the one before': forging(({ history, live, older }) =>
    history.audit.push({ ...older.promoted, old: live.promoted.new }),
  ),
  'a deployment is superseded only by a later request': forging(({ history, endAs, live, older }) => {
    history.calls = history.calls.filter(({ status }) => status === 202);
    endAs(live, { status: 'superseded', superseded_by: older.id });
  }),
  'visitors get nothing older than what had succeeded': forging(({ visit, older }) => visit(200, older.version.name)),
  'what was accepted is in the database, with the files that were sent': forging(({ answer }) =>
    answer(202, { deployment: { id: 'gone' } }),
  ),
  'every deployment reaches a final status': forging(({ history, live }) => without(history, live.ended)),
  'visitors of a surviving gateway and instance get no error': forging(({ visit }) => visit(502, 'Bad Gateway')),
  'an email tells the owner of a real failure, once': forging(({ history, live }) =>
    history.emails.push({ messageId: `<${live.id}@localhost>`, to: [history.recipients.p0], text: live.id }),
  ),
  'a failure is emailed, unless it repeats the one before': forging(({ history }) =>
    Object.assign(history, { emails: [], unsentEmails: [] }),
  ),
};
