/** The claim as a library: see docs/embedding.md. */
export type { Deployment, DeploymentEvent } from './contract/deployments.js';
export { isFinal, type Kind, type Status } from './contract/statuses.js';
export type { ErrorCode } from './errors/codes.js';
export { ShiponceError } from './errors/error.js';
export type { Claim } from './publishing/claim.js';
export type { Outcome } from './publishing/outcome.js';
export { openPublisher, type Publisher, type PublisherOptions } from './publishing/publisher.js';
export type { Orchestrator } from './publishing/worker.js';
