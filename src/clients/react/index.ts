'use client';

export { createBrowserClient } from './browser-client.js';
export type { FileSupply, Files } from './files.js';
export { PublishButton, type PublishButtonProps } from './publish-button.js';
export type { PublishState } from './state.js';
export { type Publishing, type PublishOptions, type PublishTarget, usePublish } from './use-publish.js';
