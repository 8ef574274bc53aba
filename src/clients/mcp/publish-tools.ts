import { z } from 'zod';
import { inlineFilesSchema, previewBody, publishBody } from '../../contract/deployments.js';
import { idSchema } from '../../contract/names.js';
import { previewName } from '../../contract/preview-names.js';
import { ShiponceError } from '../../errors/error.js';
import type { Http } from '../sdk/http.js';
import { project } from './arguments.js';
import { followAndReply } from './follow-and-reply.js';
import type { AddTool } from './tool.js';

/** Uploads a folder of the agent's own machine. Only the stdio server has one. */
export type Upload = (
  http: Http,
  directory: string,
  options: { project: string; signal: AbortSignal },
) => Promise<Uploaded>;
type Uploaded = { digest: string; notes: string[] };

const publishInput = z.object({
  project: project.describe('The first publish creates it. Later ones replace its live app.'),
  directory: z.string().min(1).optional().describe("The absolute path of the app's folder. Give this or `files`."),
  files: inlineFilesSchema.optional().describe('Every file of the app: path to text, or to { base64 }.'),
  slug: publishBody.shape.slug.describe('The link name. Omit it to keep the current one.'),
  force: publishBody.shape.force,
  preview: previewBody.shape.label
    .unwrap()
    .optional()
    .describe('A label. Publishes to a separate URL for a day, and leaves the live app alone.'),
  copyData: z.boolean().optional().describe("With `preview`: gives it a copy of the live app's files and database."),
});

const changesLiveApp = { readOnlyHint: false, destructiveHint: true, openWorldHint: false };

export function publishTools(add: AddTool, upload: Upload | undefined): void {
  // Without folders the member is kept, to refuse it by name.
  const directory = upload
    ? publishInput.shape.directory
    : z.string().optional().describe('Not available here: send `files`.');
  add(
    'publish',
    {
      description:
        'Publish a static site, Node app or Dockerfile app to its live URL. The files are live only once an answer says so. ' +
        'If it is still running, or another publish is, the answer gives a deploymentId: call wait_for_deployment with it, and do not change files or retry.',
      input: publishInput.extend({ directory }),
      annotations: { title: 'Publish', ...changesLiveApp },
    },
    async ({ project, directory, files, slug, force, copyData, preview }, call) => {
      const { client, signal } = call;
      let notes: string[] = [];
      async function source() {
        if (directory !== undefined && !upload)
          throw invalid('This server cannot read folders. Send the app as `files`.');
        if (files && directory === undefined) return { files };
        if (files || !directory || !upload) throw invalid(`Give ${upload ? 'either `directory` or ' : ''}\`files\`.`);
        const uploaded = await upload(client.http, directory, {
          project: preview ? previewName(project, preview) : project,
          signal,
        });
        notes = uploaded.notes;
        return { digest: uploaded.digest };
      }
      if (copyData && !preview) throw invalid('`copyData` is for previews. Give `preview` a label, or leave it out.');
      if (preview && slug) throw invalid('A preview gets a link name of its own. Leave out `slug`.');
      const reply = await followAndReply('publish', call, async (run) =>
        preview
          ? client.preview(project, { source: await source(), label: preview, copyData, force }, run)
          : client.publish(project, { source: await source(), slug, force }, run),
      );
      return { ...reply, message: [reply.message, ...notes].join('\n') };
    },
  );

  add(
    'wait_for_deployment',
    {
      description: 'Wait for a deployment to end. If the answer is "still running", call this again.',
      input: z.object({ deploymentId: idSchema }),
      annotations: { title: 'Wait for a deployment', readOnlyHint: true },
    },
    ({ deploymentId }, call) =>
      followAndReply('wait_for_deployment', call, (run) => call.client.follow(deploymentId, run)),
  );

  add(
    'rollback',
    {
      description:
        "Bring back an earlier deployment's files and env, with no rebuild. Without deploymentId, each call goes one version further back.",
      input: z.object({
        project,
        deploymentId: idSchema.optional().describe('From list_deployments. Default: the version before the live one.'),
      }),
      annotations: { title: 'Roll back', ...changesLiveApp },
    },
    async ({ project, deploymentId: named }, call) => {
      const deploymentId = named ?? (await call.client.rollbackTarget(project, call)).id;
      const again = `rollback (with deploymentId "${deploymentId}")`;
      const reply = await followAndReply(again, call, (run) => call.client.rollback(project, { deploymentId }, run));
      return { ...reply, rollbackOf: deploymentId, message: `Rolling back to ${deploymentId}. ${reply.message}` };
    },
  );

  add(
    'cancel_deployment',
    {
      description: 'End a deployment that is not live yet. A slow build is no reason to: do it when the user asks.',
      input: z.object({ deploymentId: idSchema }),
      annotations: { title: 'Cancel a deployment', ...changesLiveApp, idempotentHint: true },
    },
    async ({ deploymentId }, { client, signal }) => {
      const deployment = await client.deployments.cancel(deploymentId, { signal });
      const { status } = deployment;
      const message =
        status === 'cancelled'
          ? `Deployment ${deploymentId} is cancelled, and will not go live.`
          : status === 'succeeded' || status === 'releasing'
            ? `Deployment ${deploymentId} was not cancelled: it had already gone live. Use rollback to undo it.`
            : `Deployment ${deploymentId} had already ended: ${status}.`;
      return { cancelled: status === 'cancelled', deploymentId, deployment, message };
    },
  );
}

const invalid = (message: string) => new ShiponceError('invalid_request', message);
