/** What an operation's definition builds its schemas from. Only the server loads this file. */
export { z } from 'zod';
export * from './accounts.js';
export * from './databases.js';
export * from './deployments.js';
export * from './domains.js';
export * from './incidents.js';
export * from './names.js';
export * from './plans.js';
export * from './projects.js';
export * from './registries.js';
export * from './runs.js';
export * from './services.js';
export * from './snapshots.js';
export * from './sources.js';
export * from './webhooks.js';
