import { heldIf } from './verdicts.js';

export const neverLost = {
  *'what was accepted is in the database, with the files that were sent'({ requests, deployments }) {
    for (const { project, source, body } of requests.filter(({ status }) => status === 202)) {
      const stored = deployments.get(body.deployment.id);
      yield heldIf(
        stored?.project === project && stored.source === source,
        () => `${project}: ${body.deployment.id} was accepted, and ${stored ? 'has other files' : 'is gone'}`,
      );
    }
  },

  *'every deployment reaches a final status'({ deployments }) {
    for (const { id, project, ended } of deployments.values())
      yield heldIf(ended, () => `${project}: ${id} never ended`);
  },
};
