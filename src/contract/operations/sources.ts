import type { Operations } from '../operation.js';

/** Storing thousands of files on a remote store keeps the server silent for a while. */
const STORING_SECONDS = 300;

export const sourceOperations = {
  'sources.addManifest': {
    method: 'POST',
    path: '/v1/sources/manifests',
    summary: 'Describe a source, and learn which of its files to send',
    access: 'project',
    repeatable: true,
    body: (s) => s.manifestBody,
    bodyLimit: 32_000_000,
    unparsed: true,
    answer: (s) => s.manifestAnswer,
    waitSeconds: STORING_SECONDS,
  },
  'sources.addArchive': {
    method: 'POST',
    path: '/v1/sources',
    summary: 'Upload a tar, tar.gz or zip as the body',
    access: 'project',
    repeatable: true,
    body: 'bytes',
    answer: (s) => s.archiveAnswer,
    waitSeconds: STORING_SECONDS,
  },
  'sources.addBlobs': {
    method: 'POST',
    path: '/v1/sources/blobs',
    summary: 'Upload files, each after a line of `<sha256> <size>`',
    access: 'project',
    repeatable: true,
    body: 'bytes',
    waitSeconds: STORING_SECONDS,
  },
} as const satisfies Operations;
