import type { Config } from '../../config/config.js';
import { domainAnswer, domainBody, domainList } from '../../contract/domains.js';
import { projectParams } from '../../contract/names.js';
import type { Database } from '../../database/database.js';
import { addDomain, removeDomain, verifyDomain } from '../../domains/domains.js';
import { readDomains } from '../../domains/views.js';
import { findProject } from '../../projects/rows.js';
import type { App } from '../app.js';
import { projectOf } from '../claiming.js';

const domainParams = projectParams.extend(domainBody.shape);

export function domainRoutes(app: App, deps: { database: Database; config: Config }): void {
  const { database, config } = deps;
  const projectFor = (request: Parameters<typeof projectOf>[0]) => findProject(database, projectOf(request));

  app.get(
    '/v1/projects/:project/domains',
    {
      config: { access: 'project' },
      schema: { summary: 'List custom domains', params: projectParams, response: { 200: domainList } },
    },
    async (request) => {
      const project = await projectFor(request);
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
    async (request, reply) => {
      const project = await projectFor(request);
      return reply.code(201).send({ domain: await addDomain(deps, project, request.body.name) });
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
    async (request) => {
      const project = await projectFor(request);
      return { domain: await verifyDomain(deps, project, request.params.name) };
    },
  );

  app.delete(
    '/v1/projects/:project/domains/:name',
    { config: { access: 'project' }, schema: { summary: 'Remove a custom domain', params: domainParams } },
    async (request, reply) => {
      await removeDomain(deps, await projectFor(request), request.params.name);
      return reply.code(204).send();
    },
  );
}
