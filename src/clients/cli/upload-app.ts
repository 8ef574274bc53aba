import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve, sep } from 'node:path';
import { shellWord } from '../../files/shell-word.js';
import { uploadFolder } from '../folder/upload-folder.js';
import type { Http } from '../sdk/http.js';
import type { UploadOptions } from '../sdk/upload/send.js';
import { CliError } from './cli-error.js';

/** Uploads a project's folder. The commands that its notes suggest work wherever they are typed. */
export function uploadApp(http: Http, folder: string, { project, ...options }: UploadOptions & { project: string }) {
  refuseHome(resolve(folder));
  const importCommand = (path: string) =>
    `shiponce env import ${shellWord(resolve(folder, path))} --project ${shellWord(project)}`;
  return uploadFolder(http, folder, { ...options, importCommand });
}

/** A terminal opens in the home folder and some agents start in `/`, so `.` can be either by mistake. */
function refuseHome(folder: string): void {
  if (!join(homedir(), sep).startsWith(join(folder, sep)) || existsSync(join(folder, '.shiponceignore'))) return;
  throw new CliError(
    'invalid_usage',
    `${folder} holds your whole home folder, so nothing was uploaded. Name your app's folder. ` +
      'If this is it, add a .shiponceignore that lists what to leave out.',
  );
}
