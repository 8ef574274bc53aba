import { filesOfImage } from '../../contract/images.js';
import { hasCode } from '../sdk/api-error.js';
import type { Client } from '../sdk/client.js';
import type { Result } from '../sdk/follow.js';
import { uploadFiles } from '../sdk/upload.js';
import { nameInUse } from './folder-project.js';
import { followWithProgress } from './follow-with-progress.js';
import type { PublishOptions } from './publish-folder.js';

export interface ImageOptions extends PublishOptions {
  image?: string;
  port?: number;
}

/** Publishes a ready-made image, by default as the project that has the image's name. */
export async function publishImage(client: Client, image: string, options: ImageOptions): Promise<Result> {
  const { project = image.replace(/@.*/, '').replace(/.*\/|:[^/]*$/g, ''), port, slug, force, allowDataLoss } = options;
  const files = Object.entries(filesOfImage(image, port)).map(([path, content]) => ({ path, content }));
  const { digest } = await uploadFiles(client.http, files);
  if (options.project === undefined) {
    const found = await client.projects
      .get(project)
      .catch((error) => (hasCode(error, 'not_found') ? undefined : Promise.reject(error)));
    if (found?.live && found.live.source !== digest)
      throw nameInUse(project, 'is live already, and not with this image');
  }
  return followWithProgress((run, display) => {
    display.note(`Publishing the image ${image} as "${project}" on ${client.http.url}`);
    return client.publish(project, { source: { digest }, slug, force, allowDataLoss }, run);
  });
}
