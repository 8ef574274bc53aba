import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { uploadFolder } from '../folder/upload-folder.js';
import { createMcpServer } from './server.js';
import type { ToolDeps } from './tool.js';

/** Serves until standard input closes. It runs on the agent's machine, so it may read folders. */
export function serveOverStdio(connect: ToolDeps['connect']): void {
  serveStdio(() => createMcpServer({ connect, upload: uploadFolder }));
}
