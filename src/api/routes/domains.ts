import type { Caller } from '../../accounts/caller.js';
import type { Config } from '../../config/config.js';
import { domainAnswer, domainBody, domainList } from '../../contract/domains.js';
import { projectParams } from '../../contract/names.js';
import type { Database } from '../../database/database.js';
import { addDomain, removeDomain, verifyDomain } from '../../domains/domains.js';
import { readDomains } from '../../domains/views.js';
import { findProject } from '../../publishing/projects.js';
import type { App } from '../app.js';

const domainParams = projectParams.extend(domainBody.shape);

export function domainRoutes(app: App, deps: { database: Database; config: Config }): void {
  const { database, config } = deps;
  const projectOf = ({ account }: Caller, project: string) => findProject(database, { accountId: account.id, project });

  app.get(
    '/v1/projects/:project/domains',
    {
      config: { access: 'project' },
      schema: { summary: 'List custom domains', params: projectParams, response: { 200: domainList } },
    },
    async ({ caller, params }) => {
      const project = await projectOf(caller, params.project);
      return { domains: await readDomains(database, config, project.id) };
    },
  );

  app.post(
    '/v1/projects/:project/domains',
    {
      config: { access: 'project' },
      schema: {
        summary: 'Add a custom domain, and learn the DNS record that proves it is yours',
        params: projectParams,
        body: domainBody,
        response: { 201: domainAnswer },
      },
    },
    async ({ caller, params, body }, reply) => {
      const project = await projectOf(caller, params.project);
      return reply.code(201).send({ domain: await addDomain(deps, project, body.name) });
    },
  );

  app.post(
    '/v1/projects/:project/domains/:name/verify',
    {
      config: { access: 'project' },
      schema: {
        summary: 'Check the proof, and start serving the domain',
        params: domainParams,
        response: { 200: domainAnswer },
      },
    },
    async ({ caller, params }) => {
      const project = await projectOf(caller, params.project);
      return { domain: await verifyDomain(deps, project, params.name) };
    },
  );

  app.delete(
    '/v1/projects/:project/domains/:name',
    { config: { access: 'project' }, schema: { summary: 'Remove a custom domain', params: domainParams } },
    async ({ caller, params }, reply) => {
      await removeDomain(deps, await projectOf(caller, params.project), params.name);
      return reply.code(204).send();
    },
  );
}
