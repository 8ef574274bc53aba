import type { Deployment } from '../../src/clients/sdk/index.js';
import { previewNameOf } from '../../src/contract/preview-names.js';
import { useSession } from '../session/session.js';
import { DialogButton } from '../ui/dialog-button.js';

/** Publishes the files of a deployment that was refused for the data that it would destroy. */
export function AllowDataLoss({ deployment: { project, source, slug, error } }: { deployment: Deployment }) {
  const { start } = useSession().client;
  if (error?.code !== 'data_loss_refused' || !source) return null;
  const preview = previewNameOf(project);
  const body = { source: { digest: source }, allowDataLoss: true };
  async function publish() {
    const { outcome } = await (preview
      ? start.preview(preview.parent, { ...body, label: preview.label })
      : start.publish(project, { ...body, slug: slug ?? undefined }));
    if (outcome === 'in_progress') throw new Error('Another deployment is running. Try again when it has ended.');
  }
  return (
    <div className="row end">
      <DialogButton
        label="Publish anyway"
        submit="Publish and lose this data"
        danger
        title="Let this data go?"
        onSubmit={publish}
      >
        <p>{error.message.split(' It ran only')[0]}</p>
        <p>A snapshot is taken first.</p>
      </DialogButton>
    </div>
  );
}
