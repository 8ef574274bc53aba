import { z } from 'zod';
import { inlineFilesSchema, previewBody, publishBody, type Source } from '../../contract/deployments.js';
import { idSchema } from '../../contract/names.js';
import { previewName } from '../../contract/preview-names.js';
import { planText } from '../../contract/service-text.js';
import { ShiponceError } from '../../errors/error.js';
import type { Http } from '../sdk/http.js';
import { project } from './arguments.js';
import { followAndReply } from './follow-and-reply.js';
import { type AddTool, type Call, changesLiveApp } from './tool.js';

/** Uploads a folder of the agent's own machine. Only the stdio server has one. */
export type Upload = (
  http: Http,
  directory: string,
  options: { project: string; signal: AbortSignal },
) => Promise<{ digest: string; notes: string[] }>;

const description = `Publish an app to its live URL. The files replace the whole app, unless you give \`base\`. They are live only once an answer says so. If it is still running, or another publish is, the answer gives a deploymentId: call wait_for_deployment with it, and do not change files or retry.
Common layouts are detected. A server must listen on the PORT and HOST variables. To say more, add shiponce.json at the top:
{"services":{"web":{"root":"frontend"},"api":{"root":"backend","path":"/api","release":"npm run migrate"},"mailer":{"root":"backend","type":"worker","start":"node worker.js"},"digest":{"root":"backend","schedule":"0 7 * * *","start":"node digest.js"}},"database":"postgres"}
Web services share one origin by "path", so a page calls /api with no host. A service also takes "install", "build", "output" (a static site's folder), "healthPath" and "volume" (a folder that lasts). "release" runs before a new version starts. "database" gives the app DATABASE_URL. An app of one service puts these settings at the top, with no "services".`;

const input = z.object({
  project: project.describe('The first publish creates it. Later ones replace its live app.'),
  directory: z.string().min(1).optional().describe("The absolute path of the app's folder. Give this or `files`."),
  files: inlineFilesSchema
    .optional()
    .describe(
      'An object of path to text, or to { "base64": "..." }. Every file of the app; with `base`, only new and changed ones.',
    ),
  base: idSchema.optional().describe('A deploymentId, live or failed, whose files to start from.'),
  remove: z.array(z.string()).optional().describe('With `base`: paths of files to leave out.'),
  dryRun: z.boolean().optional().describe('Answers with the plan and warnings, and changes nothing.'),
  slug: publishBody.shape.slug.describe('The link name. Omit it to keep the current one.'),
  force: publishBody.shape.force,
  preview: previewBody.shape.label
    .unwrap()
    .optional()
    .describe('A label. Publishes to a separate URL for a day, and leaves the live app alone.'),
  copyData: z.boolean().optional().describe("With `preview`: gives it a copy of the live app's files and database."),
  allowDataLoss: z
    .boolean()
    .optional()
    .describe('Lets a migration destroy data. Only after a refusal, and if the user agrees.'),
  allowDroppedServices: z
    .boolean()
    .optional()
    .describe('Lets a live service go. Only after a refusal, and if the user agrees.'),
});
type Input = z.output<typeof input>;

const invalid = (message: string) => new ShiponceError('invalid_request', message);

export function publishTool(add: AddTool, upload: Upload | undefined): void {
  // Without folders the member is kept, to refuse it by name.
  const directory = upload
    ? input.shape.directory
    : z.string().optional().describe('Not available here: send `files`.');
  add(
    'publish',
    { description, input: input.extend({ directory }), annotations: { title: 'Publish', ...changesLiveApp } },
    async (asked, call) => {
      const { client, signal } = call;
      const { project, dryRun, slug, force, preview, copyData, allowDataLoss, allowDroppedServices } = asked;
      if (preview && slug) throw invalid('A preview gets a link name of its own. Leave out `slug`.');
      if (preview && dryRun) throw invalid('A dry run is of a publish to the live app. Leave out `preview`.');
      if (copyData && !preview) throw invalid('`copyData` is for previews. Give `preview` a label, or leave it out.');

      const notes: string[] = [];
      if (dryRun) {
        const plan = await client.plan(project, { source: await sourceOf(asked, call, upload, notes) }, { signal });
        return { ...plan, live: false, message: [planText(plan), ...notes].join('\n') };
      }
      const reply = await followAndReply('publish', call, async (run) => {
        const common = { source: await sourceOf(asked, call, upload, notes), force, allowDataLoss };
        return preview
          ? client.preview(project, { ...common, label: preview, copyData }, run)
          : client.publish(project, { ...common, slug, allowDroppedServices }, run);
      });
      return { ...reply, message: [reply.message, ...notes].join('\n') };
    },
  );
}

/** An upload adds what it left out to `notes`. */
async function sourceOf(
  asked: Input,
  { client, signal }: Call,
  upload: Upload | undefined,
  notes: string[],
): Promise<Source> {
  const { project, preview, directory, files, base, remove } = asked;
  if (directory !== undefined && !upload) throw invalid('This server cannot read folders. Send the app as `files`.');
  if (base && directory !== undefined)
    throw invalid('A folder is sent whole, and only its changes travel. Leave out `base`.');
  if (remove?.length && !base) throw invalid('`remove` needs a `base` to remove files from.');
  if (base) {
    const { source } = await client.deployments.get(base, { signal });
    if (!source) throw invalid(`Deployment ${base} published no files. Choose another from list_deployments.`);
    return { base: source, files: files ?? {}, remove };
  }
  if (files && directory === undefined) return { files };
  if (files || !directory || !upload) throw invalid(`Give ${upload ? 'either `directory` or ' : ''}\`files\`.`);
  const uploaded = await upload(client.http, directory, {
    project: preview ? previewName(project, preview) : project,
    signal,
  });
  notes.push(...uploaded.notes);
  return { digest: uploaded.digest };
}
