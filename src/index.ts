/** The claim as a library: see docs/embedding.md. */

export type { Claim } from './claim/claim.js';
export type { Outcome } from './claim/outcome.js';
export { openPublisher, type Publisher, type PublisherOptions } from './claim/publisher.js';
export type { Orchestrator } from './claim/worker.js';
export type { Deployment, DeploymentEvent } from './contract/deployments.js';
export { isFinal, type Kind, type Status } from './contract/statuses.js';
export type { ErrorCode } from './errors/codes.js';
export { ShiponceError } from './errors/error.js';
