import type { DeploymentError } from './deployments.js';

/** `file:line`, as far as it is known. */
export const placeOf = ({ file, line }: Pick<DeploymentError, 'file' | 'line'>) =>
  file && (line ? `${file}:${line}` : file);

/** Where a failure is and how to fix it, as the lines that follow its message. Empty if neither is known. */
export function remedyOf(error: DeploymentError): string {
  return [error.file && `Where: ${placeOf(error)}`, error.fix && `Fix: ${error.fix}`].filter(Boolean).join('\n');
}

/** A failure in full, for plain text. */
export const failureText = (error: DeploymentError) => [error.message, remedyOf(error)].filter(Boolean).join('\n\n');
