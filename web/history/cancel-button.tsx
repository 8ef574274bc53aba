import type { Deployment } from '../../src/clients/sdk/index.js';
import { useSession } from '../session/session.js';
import { DialogButton } from '../ui/dialog-button.js';

export function CancelButton({ deployment }: { deployment: Deployment }) {
  const { client } = useSession();
  if (deployment.finishedAt || deployment.live) return null;
  return (
    <DialogButton
      key={deployment.id}
      label="Cancel"
      className=""
      danger
      title={`Cancel #${deployment.number}?`}
      submit="Cancel it"
      onSubmit={() => client.deployments.cancel(deployment.id)}
    >
      <p>It stops for everyone who is following it. Visitors see no change.</p>
    </DialogButton>
  );
}
