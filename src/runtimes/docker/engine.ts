import type Docker from 'dockerode';
import type { Logger } from 'pino';
import type { Config } from '../../config/config.js';
import { messageOf, ShiponceError } from '../../errors/error.js';

/** A Docker engine as one installation uses it. */
export interface Engine {
  docker: Docker;
  installationId: string;
  config: Config;
  logger: Logger;
}

/** A client for the engine at `DOCKER_HOST`. Calls that cannot connect throw `runtime_unavailable`. */
export async function openDocker(): Promise<Docker> {
  const { default: Docker } = await import('dockerode');
  const docker = new Docker();
  const dial = docker.modem.dial.bind(docker.modem);
  docker.modem.dial = (options, callback) =>
    dial(options, (error, result) =>
      callback?.(error && 'syscall' in error ? unreachable(error) : error, answerOf(options.path, result)),
    );
  return docker;
}

/** The engine says `null` of a container that has changed nothing, and the client hands that on as bytes. */
const answerOf = <T>(path: string, result: T) =>
  /\/changes\??$/.test(path) && Buffer.isBuffer(result) ? null : result;

function unreachable(error: Error): Error {
  const { syscall, code } = error as NodeJS.ErrnoException;
  if (syscall !== 'connect' && syscall !== 'getaddrinfo') return error;
  const step = code === 'EACCES' ? "Add the server's user to the docker group" : 'Start Docker, or correct DOCKER_HOST';
  return new ShiponceError('runtime_unavailable', `The Docker engine does not answer (${error.message}). ${step}.`);
}

export const statusOf = (error: unknown) => (error as { statusCode?: number } | undefined)?.statusCode;

/** For `catch`: these HTTP statuses of the engine become undefined. */
export const ignoring =
  (...statuses: number[]) =>
  (error: unknown): undefined => {
    if (!statuses.includes(statusOf(error) ?? 0)) throw error;
  };

/** The engine's own words, without the client's prefix. */
export const reasonOf = (error: unknown) =>
  messageOf(error)
    .replace(/^\(HTTP code \d+\) .*? - /, '')
    .trim();

/** A streamed GET. dockerode buffers logs that are not followed, and parses them if they look like JSON. */
export function getStream(docker: Docker, path: string, options: object, abortSignal?: AbortSignal) {
  return new Promise<AsyncIterable<Buffer>>((resolve, reject) => {
    const request = { path: `${path}?`, method: 'GET', isStream: true, statusCodes: { 200: true } };
    docker.modem.dial({ ...request, options: { ...options }, abortSignal }, (error, stream) =>
      error ? reject(error) : resolve(stream as AsyncIterable<Buffer>),
    );
  });
}
