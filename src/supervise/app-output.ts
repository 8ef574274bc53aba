import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import type { Publishing } from '../claim/publishing.js';
import { lastLinesOf } from '../logs/buffer.js';
import { withCrossDeviceFix } from '../logs/cross-device.js';
import { LogFilter } from '../logs/filter.js';
import { tagged } from '../logs/service-log.js';
import { openEnv } from '../projects/env.js';
import type { Runtime } from '../runtimes/runtime.js';

const LOOK_FOR_NEW_MS = 250;

interface Deps {
  publishing: Publishing;
  runtime: Runtime;
}

interface Asked {
  /** Unset: all of them, with each line naming its service if there are several. */
  service?: string;
  /** Of each service. */
  lines: number;
  follow?: AbortSignal;
}

type Instance = Awaited<ReturnType<typeof liveInstances>>[number];

/** The masked output of a project's live services. With `follow` it goes on through restarts and republishes. */
export async function* appOutput(deps: Deps, projectId: string, asked: Asked): AsyncGenerator<string> {
  const instances = await liveInstances(deps, projectId, asked);
  for (const instance of instances) {
    if (instance.last_output) yield instance.label(`${lastLinesOf(instance.last_output, asked.lines)}\n`);
    if (!asked.follow) yield* outputOf(deps, instance, asked);
  }
  if (asked.follow) yield* followAll(deps, projectId, asked, asked.follow);
}

async function* followAll(deps: Deps, projectId: string, asked: Asked, follow: AbortSignal): AsyncGenerator<string> {
  const left = new AbortController();
  const signal = AbortSignal.any([follow, left.signal]);
  const merged = new PassThrough({ objectMode: true }).setMaxListeners(0);
  const fail = (error: Error) => merged.destroy(signal.aborted ? undefined : error);

  async function pass(instance: Instance): Promise<void> {
    for await (const lines of outputOf(deps, instance, { ...asked, follow: signal }))
      if (!signal.aborted && !merged.write(lines)) await once(merged, 'drain', { signal });
  }

  async function lookForNew(): Promise<void> {
    const shown = new Map<string, string>();
    const { signals } = deps.publishing.database;
    for await (const _ of signals.watch('routes', { key: projectId, signal, pollMs: LOOK_FOR_NEW_MS })) {
      for (const instance of await liveInstances(deps, projectId, asked)) {
        const { name, service } = instance;
        if (!name || shown.get(service) === name || !(await deps.runtime.running.inspect(name))) continue;
        shown.set(service, name);
        pass(instance).catch((error) => signal.aborted || fail(error));
      }
    }
    merged.end();
  }

  lookForNew().catch(fail);
  try {
    yield* merged;
  } finally {
    left.abort();
  }
}

async function* outputOf({ publishing, runtime }: Deps, { name, env, label }: Instance, { lines, follow }: Asked) {
  if (!name) return;
  const filter = new LogFilter(openEnv(publishing.keyring, env));
  for await (const piece of runtime.running.output(name, { lines, follow }))
    yield label(withCrossDeviceFix(filter.write(piece)));
  yield label(withCrossDeviceFix(filter.end()));
}

async function liveInstances({ publishing }: Deps, projectId: string, asked: Asked) {
  const rows = await publishing.database.db
    .selectFrom('projects as p')
    .innerJoin('deployments as d', 'd.id', 'p.live_id')
    .innerJoin('instances as i', 'i.deployment_id', 'd.id')
    .select(['i.service', 'i.name', 'i.last_output', 'd.env'])
    .where('p.id', '=', projectId)
    .orderBy('i.service')
    .execute();
  const chosen = rows.filter(({ service }) => asked.service === undefined || service === asked.service);
  return chosen.map((row) => ({
    ...row,
    label: (lines: string) => (chosen.length > 1 ? tagged(row.service, lines) : lines),
  }));
}
