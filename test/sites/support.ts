import { SourceFiles } from '../../src/plan/source-files.js';
import { reviewSite } from '../../src/sites/review.js';
import { fileStore, testWorker } from '../support/gateway.js';

export async function filesOf(files, store = fileStore()) {
  const digest = store.release(files).files;
  return new SourceFiles(digest, await store.manifest('admin', digest), (hash) => store.localPath('admin', hash));
}

/** Reviews a source as a site. `built` is what a build made of it. */
export async function review(files, { built, env = {}, hasLiveVersion, store = fileStore(), ...candidate } = {}) {
  const source = await filesOf(files, store);
  const output = built ? await filesOf(built, store) : source;
  const warnings = [];
  const site = await reviewSite(
    { source, output, appFolder: '', root: '', settings: {}, ...candidate },
    { env, hasLiveVersion, log() {}, warn: (warning) => warnings.push(warning) },
  );
  return { site, warnings, said: warnings.map(({ message }) => message).join('\n') };
}

/** Reviews a source, and serves the result as a gateway gets it from the database. */
export async function publish(files, options = {}) {
  const gateway = await testWorker();
  const reviewed = await review(files, { ...options, store: gateway.store });
  gateway.site({}, JSON.parse(JSON.stringify(reviewed.site)));
  return { ...reviewed, get: gateway.get };
}
