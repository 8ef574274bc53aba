import { ApiError } from './api-error.js';

/** A name as one part of a path. URLs resolve dots, which would send the request to another route. */
export function segment(name: string): string {
  if (/^\.{0,2}$/.test(name)) throw new ApiError('invalid_request', `"${name}" is not a name or an id. Check it.`);
  return encodeURIComponent(name);
}

export const projectPath = (project: string) => `/v1/projects/${segment(project)}`;
export const deploymentPath = (id: string) => `/v1/deployments/${segment(id)}`;
