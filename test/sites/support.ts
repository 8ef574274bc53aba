import { SourceFiles } from '../../src/plan/source-files.js';
import { fileStore } from '../support/gateway.js';

export async function filesOf(files, store = fileStore()) {
  const digest = store.release(files).files;
  return new SourceFiles(digest, await store.manifest('admin', digest), (hash) => store.localPath('admin', hash));
}
