import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { type Copying, PROGRAM } from '../copier/copying.js';
import type { Running, Volume } from '../runtime.js';
import type { Folders } from './folders.js';
import { groupsOf, signalGroups, treeOf } from './process-tree.js';

const FOLDERS_AT_ONCE = 200;

export function createCopying(folders: Folders, running: Pick<Running, 'list'>): Copying {
  const folderOf = ({ id }: Volume) => join(folders.volumes, basename(id));
  const exists = (volume: Volume) => existsSync(folderOf(volume));

  return {
    reaches: async () => true,

    async start({ projectId, read, write }) {
      for (const volume of write) await mkdir(folderOf(volume), { recursive: true });
      // Detached, so that it resumes the app even if the server's whole process group is killed during a pause.
      const child = execa(process.execPath, [fileURLToPath(new URL('main.js', PROGRAM))], {
        detached: true,
        extendEnv: false,
        env: { PATH: process.env.PATH },
        buffer: false,
        reject: false,
      });
      let complaints = '';
      child.stderr.on('data', (text) => {
        complaints = (complaints + text).slice(-1000);
      });

      return {
        paths: Object.fromEntries([...read.filter(exists), ...write].map((volume) => [volume.id, folderOf(volume)])),
        input: child.stdin,
        output: child.stdout,
        complaints: () => complaints,
        async findWriters() {
          const own = (await running.list()).filter((instance) => instance.projectId === projectId);
          const tree = (await Promise.all(own.map(({ name }) => treeOf(join(folders.instances, name))))).flat();
          const groups = [...new Set(groupsOf(tree))];
          return {
            processes: { groups, pids: tree.map(({ pid }) => pid) },
            whilePaused: (work) =>
              work().catch((error) => {
                // The copier may have been killed before it could resume them.
                signalGroups(groups, 'SIGCONT');
                throw error;
              }),
          };
        },
        async stop() {
          child.kill('SIGKILL');
          await child;
        },
      };
    },

    async measure(volumes) {
      const bytes = new Map<string, number>();
      const present = volumes.filter(exists);
      while (present.length > 0) {
        const some = new Map(present.splice(0, FOLDERS_AT_ONCE).map((volume) => [folderOf(volume), volume.projectId]));
        // It exits with 1 when a file goes while it counts.
        const { stdout } = await execa('nice', ['du', '-sk', ...some.keys()], { lines: true, reject: false });
        for (const line of stdout) {
          const [kilobytes, folder = ''] = line.split('\t');
          const projectId = some.get(folder);
          if (projectId) bytes.set(projectId, (bytes.get(projectId) ?? 0) + Number(kilobytes) * 1024);
        }
      }
      return bytes;
    },
  };
}
