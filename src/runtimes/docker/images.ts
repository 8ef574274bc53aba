import type { ImageInspectInfo } from 'dockerode';
import { ShiponceError } from '../../errors/error.js';
import { nodeToolchain } from '../../plan/languages/toolchains.js';
import type { Attended } from '../runtime.js';
import { type Engine, ignoring, reasonOf } from './engine.js';
import { operatorLogin } from './operator-login.js';
import { readProgress } from './streams.js';

export const IMAGE_NAME = /^(?!.*\.\.)[a-z0-9][\w.:/@-]*$/i;
/** The engine takes a few digits of an id for the whole of it. */
export const IMAGE_ID = /^(sha256:)?[\da-f]+$/i;

export const findImage = ({ docker }: Engine, image: string) => docker.getImage(image).inspect().catch(ignoring(404));

export async function pullImage(
  engine: Engine,
  image: string,
  { log, signal, authconfig }: Partial<Attended> & { authconfig?: object } = {},
): Promise<ImageInspectInfo> {
  log?.(`Pulling ${image}\n`);
  try {
    await readProgress(await engine.docker.pull(image, { abortSignal: signal, authconfig }));
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof ShiponceError) throw error;
    const source = image === engine.config.nodeImage ? 'SHIPONCE_NODE_IMAGE' : 'the name';
    throw new ShiponceError(
      'image_unavailable',
      `The image ${image} could not be pulled: ${reasonOf(error)}\nCheck ${source}, and that the Docker engine can reach its registry.`,
    );
  }
  return engine.docker.getImage(image).inspect();
}

/** Pulls an image that the operator or Shiponce chose, and so with the operator's login. */
export async function pullBaseImage(engine: Engine, image: string, attended?: Attended): Promise<ImageInspectInfo> {
  const { log, signal } = attended ?? {};
  return pullImage(engine, image, { log, signal, authconfig: await operatorLogin(engine.config, image) });
}

/** An image that no registry gave was made here, and a pull could put a stranger's of the same name in its place. */
export const isMadeHere = ({ RepoDigests }: ImageInspectInfo) =>
  (RepoDigests ?? []).every((digest) => /(^|\/)shiponce\//.test(digest));

export const nodeImageName = ({ config }: Engine) => config.nodeImage ?? nodeToolchain().run.image;

/** The base of Shiponce's own short-lived containers, pulled if it is missing. */
export async function nodeImage(engine: Engine, attended?: Attended): Promise<ImageInspectInfo> {
  const image = nodeImageName(engine);
  return (await findImage(engine, image)) ?? pullBaseImage(engine, image, attended);
}

export async function releaseImage(engine: Engine, artifact: string): Promise<ImageInspectInfo> {
  const image = await findImage(engine, artifact);
  if (image) return image;
  throw new ShiponceError(
    'image_unavailable',
    "This release's image is no longer on the Docker engine. Publish again with force to rebuild it.",
  );
}

/** The TCP port that an image exposes: a usual one for HTTP if there are several. */
export function exposedPort(image: ImageInspectInfo): number | undefined {
  const ports = Object.keys(image.Config.ExposedPorts ?? {})
    .filter((port) => port.endsWith('/tcp'))
    .map((port) => Number.parseInt(port, 10));
  return [3000, 8080, 8000, 5000, 80].find((port) => ports.includes(port)) ?? ports[0];
}

export async function loadImage({ docker }: Engine, tar: NodeJS.ReadableStream): Promise<void> {
  await readProgress(await docker.loadImage(tar, { quiet: true }));
}
