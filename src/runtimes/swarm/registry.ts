import type { ImageInfo, ImageInspectInfo } from 'dockerode';
import { isLoopback } from '../../config/loopback.js';
import { ShiponceError } from '../../errors/error.js';
import { type Engine, reasonOf } from '../docker/engine.js';
import { findImage, nodeImage, pullImage } from '../docker/images.js';
import { splitImage } from '../docker/names.js';
import { recent } from '../docker/recent.js';
import { readProgress } from '../docker/streams.js';
import { credentialsOf } from './cluster.js';

export type Registry = ReturnType<typeof createRegistry>;

/** Artifacts are named without the registry's host, so that a backup restores behind another one. */
export function createRegistry(engine: Engine) {
  const { docker, config, logger } = engine;
  const nameOf = (artifact: string) => `${config.registry}/${artifact}`;

  async function push(artifact: string, abortSignal?: AbortSignal, source = artifact): Promise<string> {
    const name = nameOf(artifact);
    await docker.getImage(source).tag(splitImage(name));
    try {
      const options = { authconfig: credentialsOf(config), abortSignal };
      await readProgress(await docker.getImage(name).push(options as object));
      return name;
    } catch (error) {
      abortSignal?.throwIfAborted();
      throw new ShiponceError(
        'runtime_unavailable',
        `The registry at ${config.registry} did not take the image: ${reasonOf(error)}\nCheck that it runs, SHIPONCE_REGISTRY_AUTH, and for plain HTTP the engine's insecure-registries.`,
      );
    }
  }

  const tools = recent(async () => {
    const { Id } = await nodeImage(engine);
    return push(`shiponce/tools:${Id.slice(-12)}`, undefined, Id);
  });

  return {
    nameOf,
    push,

    /** The Node image where every node can pull it, for Shiponce's own commands. */
    toolImage: () => tools(3_600_000),

    /** Brings a release that another manager built to this engine. */
    async fetch(artifact: string): Promise<ImageInspectInfo> {
      const local = await findImage(engine, artifact);
      if (local) return local;
      const pulled = await pullImage(engine, nameOf(artifact), { authconfig: credentialsOf(config) });
      await docker.getImage(pulled.Id).tag(splitImage(artifact));
      return pulled;
    },

    /** Deletes an image's manifest, so that the registry's garbage collection can free its layers. */
    async discard({ RepoDigests }: ImageInfo, name: string): Promise<void> {
      const path = RepoDigests?.find((digest) => digest.startsWith(`${splitImage(name).repo}@`))?.slice(
        nameOf('').length,
      );
      if (!path) return;
      const { RegistryConfig } = await docker.info();
      const url = new URL(`https://${config.registry}/v2/${path.replace('@', '/manifests/')}`);
      if (isLoopback(url.hostname) || RegistryConfig?.IndexConfigs?.[config.registry ?? '']?.Secure === false)
        url.protocol = 'http:';
      const headers = config.registryAuth
        ? { authorization: `Basic ${Buffer.from(config.registryAuth).toString('base64')}` }
        : undefined;
      const outcome = await fetch(url, { method: 'DELETE', headers, signal: AbortSignal.timeout(10_000) }).then(
        async (response) => (response.ok || response.status === 404 ? undefined : await response.text()),
        reasonOf,
      );
      if (outcome !== undefined)
        logger.warn({ image: path, reason: outcome }, 'The registry did not delete an old image');
    },
  };
}
