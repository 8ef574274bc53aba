import { readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { execa } from 'execa';

const WAIT_MS = 120_000;

/** The worker of the two-node Swarm that `test/support/with-engines --swarm` makes. */
export async function swarmWorker() {
  const { WORKER_PID, WORKER_NETNS } = process.env;
  if (!WORKER_PID) throw new Error('Run --swarm under test/support/with-engines --swarm.');
  const argv = readFileSync(`/proc/${WORKER_PID}/cmdline`, 'utf8').split('\0').slice(0, -1);
  const { stdout: id } = await execa('docker', ['node', 'ls', '-q', '--filter', 'role=worker']);
  const read = async (field) => (await execa('docker', ['node', 'inspect', '-f', `{{.Status.${field}}}`, id])).stdout;
  let restarted: ReturnType<typeof execa> | undefined;

  async function reach(state) {
    const deadline = Date.now() + WAIT_MS;
    while ((await read('State')) !== state) {
      if (Date.now() > deadline) throw new Error(`The Swarm worker did not become ${state}.`);
      await delay(500);
    }
  }

  async function endRestarted() {
    restarted?.kill();
    await restarted;
  }

  return {
    address: await read('Addr'),
    async stop() {
      if (restarted) await endRestarted();
      else process.kill(Number(WORKER_PID));
      await reach('down');
    },
    async start() {
      const options = { stdio: 'ignore', reject: false, forceKillAfterDelay: WAIT_MS } as const;
      restarted = execa('nsenter', [`--net=${WORKER_NETNS}`, ...argv], options);
      await reach('ready');
    },
    close: endRestarted,
  };
}
