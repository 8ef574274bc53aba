import { realpathSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Client } from '../client/client.js';
import type { Progress, Result } from '../client/follow.js';
import { uploadFolder } from '../folder/upload-folder.js';
import { attend } from './attend.js';
import { CliError } from './cli-error.js';
import { canAsk, confirm } from './confirm.js';
import { projectOf, rememberFolder } from './folder-project.js';
import { bytes, warn } from './output.js';

export interface PublishOptions {
  project?: string;
  slug?: string;
  force?: boolean;
  json?: boolean;
  /** Set for a preview. */
  label?: string;
  expires?: number;
}

/** Uploads what changed in a folder, publishes it and shows the progress. */
export async function publishFolder(client: Client, directory: string, options: PublishOptions): Promise<Result> {
  if (!statSync(directory, { throwIfNoEntry: false })?.isDirectory()) {
    throw new CliError('invalid_usage', `${resolve(directory)} is not a folder. Name the folder that holds your app.`);
  }
  const folder = realpathSync(directory);
  const project = options.project ?? (await chooseProject(client, folder, options));
  const { slug, force, label, expires } = options;

  return attend(async (run, display) => {
    display.note(`Publishing ${folder} as ${label ? 'a preview of ' : ''}"${project}" on ${client.http.url}`);
    display.stage('Uploading');
    const upload = await uploadFolder(client.http, folder, {
      signal: run.signal,
      onProgress: ({ sentBytes, totalBytes }) => display.detail(`${bytes(sentBytes)} of ${bytes(totalBytes)}`),
    });
    display.log(`Sent ${upload.sentFiles} of ${upload.files} files (${bytes(upload.sentBytes)})`);
    display.endStage();
    for (const note of upload.notes) display.note(note);

    const source = { digest: upload.digest };
    const onEvent = (event: Progress) => {
      if (event.type === 'answer') rememberFolder(client, folder, project.normalize('NFC'));
      run.onEvent?.(event);
    };
    return label === undefined
      ? client.publish(project, { source, slug, force }, { ...run, onEvent })
      : client.preview(project, { source, label, expiresInSeconds: expires, force }, { ...run, onEvent });
  });
}

async function chooseProject(client: Client, folder: string, { json, label }: PublishOptions): Promise<string> {
  const { project, taken } = await projectOf(client, folder);
  if (!taken || label !== undefined) return project;
  const fact = `"${project}" is live already, and was not published from this folder.`;
  if (canAsk() && !json) await confirm(`${fact} Replace it? (To keep both, use --project NAME.)`, '--project');
  else warn(`${fact} This replaces it; \`shiponce rollback\` brings it back.`);
  return project;
}
