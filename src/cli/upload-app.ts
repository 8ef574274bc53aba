import { resolve } from 'node:path';
import type { Http } from '../client/http.js';
import type { UploadOptions } from '../client/upload/send.js';
import { uploadFolder } from '../folder/upload-folder.js';
import { typed } from './output.js';

/** Uploads a project's folder. The commands that its notes suggest work wherever they are typed. */
export function uploadApp(http: Http, folder: string, { project, ...options }: UploadOptions & { project: string }) {
  const importCommand = (path: string) =>
    `shiponce env import ${typed(resolve(folder, path))} --project ${typed(project)}`;
  return uploadFolder(http, folder, { ...options, importCommand });
}
