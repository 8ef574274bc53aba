import { join } from 'node:path';
import { visit } from '../support/visit.js';

/** Where the process runtime keeps volumes and snapshots. */
export const storeIn = (server) => join(server.env.SHIPONCE_DATA_DIR, 'process/volumes');

/** Calls about one project of a server, whose app is `counterApp`. */
export function projectOn(server, name) {
  const path = `/v1/projects/${name}`;
  const list = async (query = '') => (await server.api('GET', `${path}/snapshots${query}`)).body;
  const url = async () => (await server.api('GET', path)).body.project.url;
  const start = async (action, body) => {
    const answer = await server.api('POST', `${path}/${action}`, body);
    if (!answer.body.deployment) throw new Error(`${action} gave ${answer.status}: ${JSON.stringify(answer.body)}`);
    return answer.body.deployment;
  };
  return {
    path,
    list,
    start,
    change: async (action, body) => server.finished((await start(action, body)).id),
    reasons: async () => (await list()).snapshots.map(({ reason }) => reason),
    take: async () => (await server.api('POST', `${path}/snapshots`)).body.snapshot,
    text: async () => (await visit(await url())).text,
    count: async () => (await visit(await url(), '/', { method: 'POST' })).text,
  };
}
