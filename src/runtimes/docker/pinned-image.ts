import type { ImageInspectInfo } from 'dockerode';
import { messageOf, ShiponceError } from '../../errors/error.js';
import type { BuildJob, Built, ImageRecipe } from '../runtime.js';
import { isTenants, pullForAccount } from './account-pulls.js';
import type { Engine } from './engine.js';
import { exposedPort, findImage, IMAGE_ID, IMAGE_NAME, isMadeHere } from './images.js';
import { repositoryOf } from './names.js';
import { admitImage, needsConfining } from './tenant-images.js';

/** Makes a ready-made image an artifact, by giving it a name of the project's that no later pull moves. */
export async function pinImage(engine: Engine, job: BuildJob, { image: name }: ImageRecipe): Promise<Built> {
  if (!IMAGE_NAME.test(name) || IMAGE_ID.test(name)) {
    throw new ShiponceError(
      'image_refused',
      `${JSON.stringify(name)} is not the name of an image. Write it as for docker pull, such as valkey/valkey:8.`,
    );
  }
  const image = (await needsConfining(engine, job.trust))
    ? await admitImage(engine, name, job, 'image_refused')
    : await newestImage(engine, name, job);
  // A registry deletes by digest, so each pin has a repository to itself, where it takes no other with it.
  const pin = { repo: `${repositoryOf(engine, job.projectId)}/${job.name}`, tag: job.name };
  await engine.docker.getImage(image.Id).tag(pin);
  return { artifact: `${pin.repo}:${pin.tag}`, port: exposedPort(image), identity: image.Id };
}

async function newestImage(engine: Engine, name: string, job: BuildJob): Promise<ImageInspectInfo> {
  const local = await findImage(engine, name);
  if (local && isMadeHere(local) && !isTenants(local)) return local;
  try {
    return await pullForAccount(engine, name, job);
  } catch (error) {
    if (!local || isTenants(local) || job.signal.aborted) throw error;
    job.log(`${messageOf(error).split('\n')[0]}\nUsing the copy that is on the engine.\n`);
    return local;
  }
}
