import { realpathSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { previewName } from '../../contract/preview-names.js';
import { hasCode } from '../sdk/api-error.js';
import type { Client } from '../sdk/client.js';
import type { Progress, Result } from '../sdk/follow.js';
import { CliError } from './cli-error.js';
import { canAsk, confirm } from './confirm.js';
import { nameInUse, projectOf, rememberFolder } from './folder-project.js';
import { followWithProgress } from './follow-with-progress.js';
import { bytes } from './output.js';
import { uploadApp } from './upload-app.js';

export interface PublishOptions {
  project?: string;
  slug?: string;
  force?: boolean;
  allowDataLoss?: boolean;
  json?: boolean;
  /** Set for a preview. */
  label?: string;
  expires?: number;
  copyData?: boolean;
}

/** Uploads what changed in a folder, publishes it and shows the progress. */
export async function publishFolder(client: Client, directory: string, options: PublishOptions): Promise<Result> {
  const folder = folderAt(directory);
  const { project, foreign } = await chooseProject(client, folder, options);
  const { slug, force, allowDataLoss, label, copyData, expires } = options;

  return followWithProgress(async (run, display) => {
    display.note(`Publishing ${folder} as ${label ? 'a preview of ' : ''}"${project}" on ${client.http.url}`);
    display.stage('Uploading');
    const upload = await uploadApp(client.http, folder, {
      project: label === undefined ? project : previewName(project, label),
      signal: run.signal,
      onProgress: ({ sentBytes, totalBytes }) => display.detail(`${bytes(sentBytes)} of ${bytes(totalBytes)}`),
    });
    display.log(`Sent ${upload.sentFiles} of ${upload.files} files (${bytes(upload.sentBytes)})`);
    display.endStage();
    for (const note of upload.notes) display.note(note);

    const isOwn = !foreign || foreign.source === upload.digest;
    if (!isOwn && label === undefined) throw nameInUse(project, LIVE_ELSEWHERE);

    const source = { digest: upload.digest };
    const onEvent = (event: Progress) => {
      if (event.type === 'answer' && isOwn) rememberFolder(client, folder, project.normalize('NFC'));
      run.onEvent?.(event);
    };
    return label === undefined
      ? client.publish(project, { source, slug, force, allowDataLoss }, { ...run, onEvent }).catch(nameSlugOption)
      : client.preview(
          project,
          { source, label, copyData, expiresInSeconds: expires, force, allowDataLoss },
          { ...run, onEvent },
        );
  });
}

/** What publishing a folder would do. The files are uploaded, so a publish that follows has none to send. */
export async function planFolder(client: Client, directory: string, options: PublishOptions) {
  const folder = folderAt(directory);
  const project = options.project ?? (await projectOf(client, folder)).project;
  const { digest, notes } = await uploadApp(client.http, folder, { project });
  const plan = await client.plan(project, { source: { digest } });
  return { ...plan, notes: [...plan.notes, ...notes] };
}

function folderAt(directory: string): string {
  if (!statSync(directory, { throwIfNoEntry: false })?.isDirectory()) {
    throw new CliError('invalid_usage', `${resolve(directory)} is not a folder. Name the folder that holds your app.`);
  }
  return realpathSync(directory);
}

const LIVE_ELSEWHERE = 'is live already, and was not published from this folder';

/** `foreign` is a live deployment under the folder's name that nobody has agreed to replace. */
async function chooseProject(client: Client, folder: string, { project: named, json, label }: PublishOptions) {
  if (named !== undefined) return { project: named };
  const { project, unlinked } = await projectOf(client, folder);
  const foreign = unlinked?.live;
  if (!foreign || label !== undefined || json || !canAsk()) return { project, foreign };
  await confirm(`"${project}" ${LIVE_ELSEWHERE}. Replace it? (To keep both, use --project NAME.)`, '--project');
  return { project };
}

function nameSlugOption(error: unknown): never {
  if (hasCode(error, 'slug_taken')) error.message += ' Give it with --slug.';
  throw error;
}
