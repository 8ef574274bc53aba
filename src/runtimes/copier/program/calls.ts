import { readFileSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Capture } from './capture.js';
import { readShard, unlessGone } from './entries.js';
import { putBack } from './put-back.js';
import { type Manifest, Store } from './store.js';

/** The work that a pause of about 20 ms gets through. */
const PAUSE_BYTES = 32 * 2 ** 20;
const MOST_PASSES = 5;

export interface Processes {
  groups: number[];
  pids: number[];
}

export type Calls = ReturnType<typeof createCalls>;

/** What the server can ask of the copier, one call at a time. Volumes are given as their ids and their paths. */
export function createCalls() {
  let store: Store;
  let captures: [id: string, capture: Capture][] = [];

  async function look(): Promise<number> {
    // Between two turns the event loop has read all events that were waiting.
    await nextTurn();
    await nextTurn();
    return captures.reduce((work, [, capture]) => work + capture.look(), 0);
  }

  /** True if nothing is left to copy, so that the copy is the volumes as they were at one moment. */
  async function catchUp(): Promise<boolean> {
    for (let pass = 0, last = Number.POSITIVE_INFINITY; pass < MOST_PASSES; pass++) {
      const work = await look();
      if (work === 0) return true;
      for (const [, capture] of captures) await capture.copy();
      if (pass > 0 && (work < PAUSE_BYTES || work > last * 0.9)) break;
      last = work;
    }
    return false;
  }

  return {
    async open(path: string): Promise<void> {
      store = new Store(path);
    },

    /** Starts a snapshot with a first copy. What is as it was in snapshot `baseId` is not read. */
    async begin(volumes: Record<string, string>, baseId: string | null): Promise<void> {
      const base = baseId && store.has(baseId) ? store.manifest(baseId).volumes : {};
      captures = Object.entries(volumes).map(([id, path]) => [id, new Capture(store, path, base[id] ?? {})]);
      await catchUp();
    },

    catchUp,

    /**
     * Reads the rest, with these processes stopped; the caller has paused any other writers. If that would take
     * long and it need not `insist`, it reads nothing and answers false.
     */
    async complete({ groups, pids }: Processes, insist: boolean): Promise<boolean> {
      const resume = () => signal(groups, 'SIGCONT');
      process.on('exit', resume);
      try {
        signal(groups, 'SIGSTOP');
        await untilStopped(pids);
        if ((await look()) > PAUSE_BYTES && !insist) return false;
        for (const [, capture] of captures) capture.copyPaused();
        return true;
      } finally {
        resume();
        process.off('exit', resume);
      }
    },

    put: async (base64: string) => store.put(Buffer.from(base64, 'base64')),
    get: async (hash: string) => store.get(hash).toString('base64'),
    dumpOf: async (id: string) => store.manifest(id).dump ?? null,

    async commit(id: string, dump: string[] | null) {
      const needed = new Set(dump);
      const volumes = Object.fromEntries(captures.splice(0).map(([id, capture]) => [id, capture.finish(needed)]));
      const shards = Object.values(volumes).flatMap((volume) => Object.values(volume));
      return {
        addedBytes: store.commit(id, { volumes, dump: dump ?? undefined }, needed),
        files: shards.reduce((sum, { files }) => sum + files, 0),
        bytes: shards.reduce((sum, { bytes }) => sum + bytes, 0),
      };
    },

    /** A volume that the snapshot lacks is emptied. */
    async putBack(id: string, volumes: Record<string, string>): Promise<void> {
      const manifest = store.manifest(id);
      for (const [volume, path] of Object.entries(volumes)) await putBack(store, manifest.volumes[volume] ?? {}, path);
    },

    /** Removes all other snapshots, and gives the bytes that these take. */
    async keepOnly(ids: string[]): Promise<number> {
      const manifests = ids.filter(store.has).map((id) => store.manifest(id));
      return store.keepOnly(ids, objectsOf(store, manifests));
    },
  };
}

function objectsOf(store: Store, manifests: Manifest[]): Set<string> {
  const objects = new Set(manifests.flatMap(({ dump }) => dump ?? []));
  const shards = manifests.flatMap(({ volumes }) => Object.values(volumes).flatMap((each) => Object.values(each)));
  for (const shard of new Map(shards.map((each) => [each.object, each])).values()) {
    objects.add(shard.object);
    for (const { chunks = [] } of readShard(store, shard).values()) for (const chunk of chunks) objects.add(chunk);
  }
  return objects;
}

function signal(groups: number[], name: NodeJS.Signals): void {
  for (const group of groups) {
    try {
      process.kill(-group, name);
    } catch {
      // It has ended meanwhile.
    }
  }
}

/** A process stops only once its present call, such as a write, has returned. */
async function untilStopped(processes: number[]): Promise<void> {
  const isStopped = (pid: number) =>
    /\) [TtZX] /.test(unlessGone(() => readFileSync(`/proc/${pid}/stat`, 'latin1')) ?? ') X ');
  for (const deadline = performance.now() + 50; performance.now() < deadline && !processes.every(isStopped); )
    await new Promise((resolve) => setTimeout(resolve, 1));
}
