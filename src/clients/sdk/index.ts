export type {
  Account,
  AccountBody,
  AccountPatch,
  Limits,
  NewToken,
  Revoked,
  Token,
  TokenBody,
  Whoami,
} from '../../contract/accounts.js';
export type { Deployment, DeploymentError, DeploymentPage, InlineFiles, Source } from '../../contract/deployments.js';
export type { Domain } from '../../contract/domains.js';
export type { ErrorsAnswer, FailedRequest, Incident, IncidentReport } from '../../contract/incidents.js';
export type { PlanAnswer } from '../../contract/plans.js';
export type { Problem } from '../../contract/problem.js';
export type { EnvAnswer, EnvPatch, Project, ProjectPage, SlugAnswer } from '../../contract/projects.js';
export type { RegistryLogin } from '../../contract/registries.js';
export type { ExecBody, Run, RunPage, Schedule } from '../../contract/runs.js';
export type { LiveService } from '../../contract/services.js';
export type { Snapshot, SnapshotList } from '../../contract/snapshots.js';
export { isFinal, type Kind, type Status } from '../../contract/statuses.js';
export type { Warning } from '../../contract/warnings.js';
export type { Webhook, WebhookEvent } from '../../contract/webhooks.js';
export type { ActionOptions, Answer } from './actions.js';
export { ApiError, hasCode } from './api-error.js';
export { type Client, createClient, type RunOptions } from './client.js';
export type { FollowOptions, Progress, Result } from './follow.js';
export type { Http, HttpOptions } from './http.js';
export type { Transport } from './transport.js';
export {
  type Selection,
  selectFiles,
  type Uploaded,
  type UploadFile,
  type UploadOptions,
  type UploadProgress,
  uploadArchive,
  uploadFiles,
} from './upload.js';
