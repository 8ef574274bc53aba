import { text } from 'node:stream/consumers';
import { startWorker } from '../claim/worker.js';
import type { Database } from '../database/database.js';
import { startDataChores } from '../deploy/data-chores.js';
import { explained } from '../deploy/diagnosis/explain.js';
import { deploy } from '../deploy/pipeline.js';
import { readGateways } from '../routing/acknowledgements.js';
import { startScheduler } from '../runs/scheduler.js';
import { adoptLiveApps, stopAllApps } from '../supervise/adopt.js';
import { appOutput } from '../supervise/app-output.js';
import { tendCluster } from '../supervise/cluster.js';
import type { Hosting } from '../supervise/hosting.js';
import { startRetention } from '../supervise/retention.js';
import { Retirement } from '../supervise/retirement.js';
import { startSupervisor } from '../supervise/supervisor.js';
import { startAnnouncer } from '../watch/announcer.js';

const SIGN_OFF_MS = 1000;

/** The orchestrator role: deploys what has the claim, keeps live apps and their schedules running, and removes what is no longer needed. */
export async function startOrchestrator(hosting: Hosting) {
  const { config, database, publishing, runtime, logger, owner } = hosting;
  await adoptLiveApps(hosting);
  const retirement = new Retirement(hosting);
  const supervisor = startSupervisor(hosting, retirement);
  const retention = startRetention(hosting);
  const scheduler = startScheduler(hosting);
  const chores = startDataChores(hosting, retirement);
  const announcer = startAnnouncer({
    ...hosting,
    outputOf: (projectId, service) => text(appOutput(hosting, projectId, { service, lines: 100 })),
  });
  const cluster = tendCluster(hosting);
  const worker = startWorker<string>(publishing, {
    releaseText: { stringify: String, parse: String },
    owner,
    parallelBuilds: config.parallelBuilds,
    onError: (error) => logger.error({ err: error }, 'The worker met an error'),
    orchestrator: {
      deploy: (claim) =>
        deploy(hosting, retirement, claim).catch(async (error) => {
          throw await explained(hosting, claim, error);
        }),
      after(claim) {
        const { deploymentId: deployment, project, kind, promoted } = claim;
        logger.info({ deployment, project, kind, promoted }, 'A try at a deployment ended');
        supervisor.reconcileNow();
        retention.tidy(claim);
      },
    },
  });

  return {
    async stop(): Promise<void> {
      await Promise.all([
        worker.stop(),
        announcer.stop(),
        supervisor.stop(),
        retention.stop(),
        chores.stop(),
        cluster.stop(),
        scheduler.stop(),
        retirement.close(),
      ]);
      // Apps outlive an orchestrator for the sake of visitors. With no gateway left, bare processes would only linger.
      if (runtime.name === 'process' && (await noGatewayStays(database))) await stopAllApps(hosting);
    },
  };
}

/** A gateway that was told to stop at the same moment, as at a shutdown, gets a second to sign off. */
async function noGatewayStays(database: Database): Promise<boolean> {
  const deadline = performance.now() + SIGN_OFF_MS;
  for await (const _ of database.signals.watch('gateways', { pollMs: SIGN_OFF_MS / 4 })) {
    if ((await readGateways(database)).length === 0) return true;
    if (performance.now() > deadline) break;
  }
  return false;
}
