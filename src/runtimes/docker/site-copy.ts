import { copyFile, mkdir, rm, symlink, writeFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import type { Container } from 'dockerode';
import { tarMembers } from '../../sources/archives/tar.js';
import type { BuildJob } from '../runtime.js';
import { noSiteBuilt } from '../site-output.js';
import { type Engine, ignoring } from './engine.js';
import { APP_FOLDER, siteCopiesIn } from './names.js';

/** Copies the first of `outputs` that has an `index.html` out of a build's container, and stores it. */
export async function storeSite(
  engine: Engine,
  container: Container,
  job: BuildJob,
  outputs: string[],
): Promise<string> {
  for (const output of outputs) {
    const folder = posix.join(APP_FOLDER, output);
    const index = await container.infoArchive({ path: `${folder}/index.html` }).catch(ignoring(404, 500));
    if (index === undefined) continue;
    const directory = join(siteCopiesIn(engine), job.name);
    try {
      await mkdir(directory, { recursive: true });
      await unpack(await container.getArchive({ path: `${folder}/.` }), directory);
      return await job.storeOutput(directory);
    } finally {
      await rm(directory, { recursive: true, force: true });
    }
  }
  throw noSiteBuilt(outputs);
}

/** Links are made last, so nothing is written through one, and as they are, so that `storeOutput` can judge them. */
async function unpack(archive: NodeJS.ReadableStream, directory: string): Promise<void> {
  const inside = (name: string) => join(directory, posix.join('/', name));
  const links: { target: string; path: string }[] = [];
  for await (const member of tarMembers(archive as AsyncIterable<Buffer>)) {
    const path = inside(member.name);
    if (member.type === 'folder') await mkdir(path, { recursive: true });
    if (member.type === 'symlink') links.push({ target: member.target, path });
    if (member.type === 'hardlink') await copyFile(inside(member.target), path);
    if (member.type === 'file') await writeFile(path, member.bytes(), { mode: member.executable ? 0o755 : 0o644 });
  }
  // Deepest first: a build that is still running could have swapped a folder for a link while it was read.
  for (const { target, path } of links.sort((a, b) => b.path.length - a.path.length)) await symlink(target, path);
}
