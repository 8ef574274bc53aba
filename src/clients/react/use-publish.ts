import { useMemo, useSyncExternalStore } from 'react';
import { previewName } from '../../contract/preview-names.js';
import type { HttpOptions, Result } from '../sdk/index.js';
import { createBrowserClient } from './browser-client.js';
import { type FileSupply, sourceOf } from './files.js';
import { Session } from './session.js';
import type { PublishState } from './state.js';

export interface PublishTarget extends Pick<HttpOptions, 'url' | 'token' | 'via'> {
  project: string;
  /** Publish to the project's preview with this label, and leave the live app alone. */
  preview?: string;
}

export interface PublishOptions {
  slug?: string;
  /** Deploy even if these files are live. */
  force?: boolean;
  /** Let the release command destroy data, after a `data_loss_refused`. */
  allowDataLoss?: boolean;
  /** How long a preview lasts. */
  expiresInSeconds?: number;
  /** For a preview: gives it a copy of the project's files and database. */
  copyData?: boolean;
  /** Called once the server has the request. From then on the page may close. */
  onAccepted?(): void;
}

export interface Publishing extends PublishState {
  /** Gives the end of these files, whoever wins the claim, or undefined after a `refusal`. It never rejects. */
  publish(files: FileSupply, options?: PublishOptions): Promise<Result | undefined>;
  rollback(deploymentId: string): Promise<Result | undefined>;
  /** Puts a snapshot's data back, and with `withRelease` the release that was live then. */
  restore(snapshotId: string, options?: { withRelease?: boolean }): Promise<Result | undefined>;
  /** Cancels `deployment`. Rejects if it has already gone live. */
  cancel(): Promise<void>;
  /** Reads the project now, rather than at the next poll. */
  refresh(): Promise<void>;
}

/** Publishes a project, and follows any publish of it, whether begun here, in another tab, by the CLI or by an agent. */
export function usePublish({ url, token, via, project, preview }: PublishTarget): Publishing {
  const { session, actions } = useMemo(
    () => connect({ url, token, via, project, preview }),
    [url, token, via, project, preview],
  );
  const state = useSyncExternalStore(session.subscribe, session.state, session.state);
  return useMemo(() => ({ ...state, ...actions }), [state, actions]);
}

function connect({ project, preview: label, ...server }: PublishTarget) {
  const client = createBrowserClient(server);
  const watched = label ? previewName(project, label) : project;
  const session = new Session(client, watched);
  const actions: Omit<Publishing, keyof PublishState> = {
    publish: (files, { slug, force, allowDataLoss, expiresInSeconds, copyData, onAccepted } = {}) =>
      session.attempt(async (run, report) => {
        report({ upload: { sentBytes: 0, totalBytes: 0 } });
        const { source, notes } = await sourceOf(client.http, files, { onProgress: (upload) => report({ upload }) });
        report({ notes });
        return label
          ? client.preview(project, { source, label, expiresInSeconds, copyData, force, allowDataLoss }, run)
          : client.publish(project, { source, slug, force, allowDataLoss }, run);
      }, onAccepted),
    rollback: (deploymentId) => session.attempt((run) => client.rollback(watched, { deploymentId }, run)),
    restore: (snapshotId, options) =>
      session.attempt((run) => client.restore(watched, { snapshotId, ...options }, run)),
    async cancel() {
      const { deployment } = session.state();
      if (deployment && !deployment.finishedAt) await client.deployments.cancel(deployment.id);
    },
    refresh: session.refresh,
  };
  return { session, actions };
}
