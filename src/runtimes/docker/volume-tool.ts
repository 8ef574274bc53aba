import type { Container } from 'dockerode';
import { COMPANIONS } from '../files/file-kinds.js';
import type { Origin, Seeds, Transfer, Transferred } from '../files/kept-files.js';
import { merge, type Step } from '../files/merge.js';
import { mergeJob } from '../files/merge-job.js';
import { createTool, removeContainer, runToEnd, usingContainer } from './containers.js';
import { type Engine, ignoring } from './engine.js';
import { openImage, tarOf } from './linked-image.js';
import { TOOL_PREFIX } from './names.js';
import { mountOf } from './volumes.js';

// Some compilers wrap each function in a call of `__name`.
const SCRIPT = `
const __name = (each) => each;
const modules = { fs: require('fs'), path: require('path'), crypto: require('crypto'), childProcess: require('child_process') };
(${merge})(modules, require('/job.json')).then((result) => console.log(JSON.stringify(result)));`;

/** The container whose files are taken, and how to hold it still for the copy of one path. */
export interface Source {
  container: Container;
  during(path: string, copy: () => Promise<void>): Promise<void>;
}

/** Copies the paths from the artifact and the instance into a container that has the volumes, and merges them there. */
export async function transferInContainer(
  engine: Engine,
  origin: Origin,
  transfers: Transfer[],
  seeds: Seeds,
  source?: Source,
): Promise<Transferred> {
  const places = transfers.flatMap((each) => (each.action === 'move' ? [each.kept, each.from] : [each.kept]));
  const Mounts = [...new Set(places.map(({ volumeId }) => volumeId))].map((id) =>
    mountOf(engine, id, `/volumes/${id}`),
  );
  const name = `files-${origin.projectId}`;
  // That of a server which was killed may still be at work.
  await removeContainer(engine.docker.getContainer(TOOL_PREFIX + name));
  const tool = await createTool(engine, ['node', '-e', SCRIPT], { Mounts }, name);

  async function copy(from: Container, path: string, folder: string): Promise<void> {
    for (const ending of ['', ...COMPANIONS]) {
      const tar = await from.getArchive({ path: path + ending }).catch(ignoring(404));
      if (!tar && !ending) return;
      if (tar) await tool.putArchive(tar, { path: folder });
    }
  }

  return usingContainer(tool, async () => {
    await openImage(engine, origin, async (image, uid) => {
      const steps = transfers.map((transfer, index): Step => {
        const file = transfer.kept.path.slice(transfer.kept.path.lastIndexOf('/'));
        return { ...transfer, published: `/published-${index}${file}`, written: `/written-${index}${file}` };
      });
      const folders = steps.flatMap((_, index) => [{ path: `/published-${index}` }, { path: `/written-${index}` }]);
      const job = { path: '/job.json', text: JSON.stringify(mergeJob('/volumes', steps, seeds, uid)) };
      await tool.putArchive(tarOf([job, ...folders]), { path: '/' });
      for (const [index, { action, kept }] of transfers.entries()) {
        if (action !== 'move') await copy(image, kept.path, `/published-${index}`);
        if (action === 'take')
          await source?.during(kept.path, () => copy(source.container, kept.path, `/written-${index}`));
      }
    });
    let output = '';
    const code = await runToEnd(tool, (text) => {
      output += text;
    });
    if (code !== 0) throw new Error(`The app's files could not be put into its volume: ${output.slice(-1000)}`);
    return JSON.parse(output);
  });
}
