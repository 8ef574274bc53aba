import type { domainOperations } from '../../contract/operations/domains.js';
import { addDomain, removeDomain, verifyDomain } from '../../domains/domains.js';
import { readDomains } from '../../domains/views.js';
import { findProject } from '../../projects/rows.js';
import { type ProjectRequest, projectOf } from '../claiming.js';
import type { ApiDeps } from '../deps.js';
import type { Handlers } from '../handler.js';

export function domainHandlers(deps: ApiDeps): Handlers<typeof domainOperations> {
  const { database, config } = deps;
  const projectFor = (request: ProjectRequest) => findProject(database, projectOf(request));

  return {
    async 'domains.list'(request) {
      return { domains: await readDomains(database, config, (await projectFor(request)).id) };
    },

    async 'domains.add'(request) {
      return { domain: await addDomain(deps, await projectFor(request), request.body.name) };
    },

    async 'domains.verify'(request) {
      return { domain: await verifyDomain(deps, await projectFor(request), request.params.name) };
    },

    async 'domains.remove'(request) {
      await removeDomain(deps, await projectFor(request), request.params.name);
    },
  };
}
