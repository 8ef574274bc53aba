import type { Deployment } from '../../src/clients/sdk/index.js';
import { Notice } from '../ui/notice.js';

export function Warnings({ deployment, title = 'Warning' }: { deployment: Deployment; title?: string }) {
  return deployment.warnings.map(({ code, message }) => (
    <Notice key={code + message} tone="warn">
      <strong>{title}.</strong> {message}
    </Notice>
  ));
}
