import { z } from 'zod';
import { idSchema } from '../../contract/names.js';
import { reasonOf } from '../../contract/snapshot-text.js';
import { restoreBody, type Snapshot } from '../../contract/snapshots.js';
import { project } from './arguments.js';
import { followAndReply } from './follow-and-reply.js';
import type { AddTool } from './tool.js';

const line = (snapshot: Snapshot) =>
  `Snapshot ${snapshot.number} (${snapshot.id}): ${snapshot.createdAt}, ${reasonOf(snapshot)}, ${snapshot.bytes} bytes` +
  (snapshot.release ? `, deployment ${snapshot.release.deploymentId} was live.` : '.');

export function snapshotTools(add: AddTool): void {
  add(
    'list_snapshots',
    {
      description: "The snapshots of an app's files and database, newest first, and its use of the disk.",
      input: z.object({ project }),
      annotations: { title: 'List snapshots', readOnlyHint: true },
    },
    async ({ project }, { client, signal }) => {
      const answer = await client.snapshots.list(project, { signal });
      const { bytes, limitBytes, full } = answer.disk;
      const lines = answer.snapshots.length > 0 ? answer.snapshots.map(line) : ['There are no snapshots.'];
      if (full)
        lines.push(`The app is stopped: its data takes ${bytes} bytes, and the limit is ${limitBytes}. Tell the user.`);
      return { ...answer, message: lines.join('\n') };
    },
  );

  add(
    'take_snapshot',
    {
      description:
        "Save the app's files and database as they are now, such as before a command that changes them. Each publish takes one by itself.",
      input: z.object({ project }),
      annotations: { title: 'Take a snapshot', readOnlyHint: false, destructiveHint: false, openWorldHint: false },
    },
    async ({ project }, { client, signal }) => {
      const snapshot = await client.snapshots.take(project, { signal });
      return { snapshot, message: line(snapshot) };
    },
  );

  add(
    'restore_snapshot',
    {
      description:
        "Put an app's files and database back as they were at a snapshot. This undoes all that its users stored since, so do it only when the user asks. A new snapshot keeps the present data.",
      input: z.object({
        project,
        snapshotId: idSchema.describe('From list_snapshots.'),
        withRelease: restoreBody.shape.withRelease,
      }),
      annotations: { title: 'Restore a snapshot', readOnlyHint: false, destructiveHint: true, openWorldHint: false },
    },
    async ({ project, ...body }, call) => {
      const reply = await followAndReply('restore_snapshot', call, (run) => call.client.restore(project, body, run));
      return { ...reply, message: `Restoring snapshot ${body.snapshotId}. ${reply.message}` };
    },
  );
}
