import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { createClient } from '../sdk/client.js';
import type { HttpOptions } from '../sdk/http.js';
import type { Upload } from './publish-tool.js';
import { createMcpServer } from './server.js';

/** Serves until standard input closes. It runs on the agent's machine, so it may read folders. */
export function serveOverStdio(findServer: () => HttpOptions, upload: Upload): void {
  const connect = async () => createClient({ ...findServer(), via: 'agent' });
  serveStdio(() => createMcpServer({ connect, upload }));
}
