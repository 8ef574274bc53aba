import type { Publishing } from '../claim/publishing.js';
import { lastLinesOf } from '../logs/buffer.js';
import { LogFilter } from '../logs/filter.js';
import { openEnv } from '../projects/env.js';
import type { Runtime } from '../runtimes/runtime.js';

/** The masked output of a project's live app. With `follow` it goes on through restarts and republishes. */
export async function* appOutput(
  { publishing: { database, keyring }, runtime }: { publishing: Publishing; runtime: Runtime },
  projectId: string,
  { lines, follow }: { lines: number; follow?: AbortSignal },
): AsyncGenerator<string> {
  let shown: string | null | undefined;
  for await (const _ of database.signals.watch('routes', { signal: follow })) {
    const instance = await database.db
      .selectFrom('projects')
      .innerJoin('instances', 'instances.deployment_id', 'projects.live_id')
      .innerJoin('deployments', 'deployments.id', 'projects.live_id')
      .select(['instances.name', 'instances.state', 'instances.last_output', 'deployments.env'])
      .where('projects.id', '=', projectId)
      .executeTakeFirst();
    if (shown === undefined && instance?.last_output) yield `${lastLinesOf(instance.last_output, lines)}\n`;
    shown ??= null;
    if (instance?.name && instance.name !== shown && (await runtime.running.inspect(instance.name))) {
      shown = instance.name;
      const filter = new LogFilter(openEnv(keyring, instance.env));
      for await (const piece of runtime.running.output(instance.name, { lines, follow })) yield filter.write(piece);
      yield filter.end();
    }
    if (!follow) return;
  }
}
