import { McpServer } from '@modelcontextprotocol/server';
import { packageVersion } from '../../config/version.js';
import { appTools } from './app-tools.js';
import { deploymentTools } from './deployment-tools.js';
import { publishTool, type Upload } from './publish-tool.js';
import { readTools } from './read-tools.js';
import { snapshotTools } from './snapshot-tools.js';
import { type ToolDeps, toolsOf } from './tool.js';

const instructions = `Shiponce publishes apps to live URLs. One publish of a project runs at a time.
"Already running", "queued" and "still running" are not errors: call wait_for_deployment with the deploymentId, and do not change files or retry.
Tell the user that the app is live only when an answer says so.`;

/** The agent's tools. They hold no state, and reach Shiponce only through the client SDK. */
export function createMcpServer({ upload, ...deps }: ToolDeps & { upload?: Upload }): McpServer {
  const capabilities = { tools: { listChanged: false } };
  const server = new McpServer({ name: 'shiponce', version: packageVersion() }, { instructions, capabilities });
  const add = toolsOf(server, deps);
  publishTool(add, upload);
  deploymentTools(add);
  readTools(add);
  appTools(add);
  snapshotTools(add);
  return server;
}
