import { planApp } from '../plan/plan-app.js';
import { SourceFiles } from '../plan/source-files.js';
import { isFromCompose, type Service } from '../releases/service.js';
import type { Runtime } from '../runtimes/runtime.js';
import type { SourceReader } from '../sources/sources.js';

/** Plans a stored source. It changes nothing, and runs none of the source's code. */
export async function planSource(
  { sources, runtime }: { sources: SourceReader; runtime: Runtime },
  { accountId, env }: { accountId: string; env: Record<string, string> },
  digest: string,
  live: Service[] = [],
) {
  const manifest = await sources.manifest(accountId, digest);
  const source = new SourceFiles(digest, manifest, (hash) => sources.localPath(accountId, hash));
  return {
    source,
    plan: await planApp(source, {
      runtime: runtime.name,
      env,
      envNames: Object.keys(env),
      isLiveFromCompose: isFromCompose(live),
    }),
  };
}
