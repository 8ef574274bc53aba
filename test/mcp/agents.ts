import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { onTestFinished } from 'vitest';
import { userEnv } from '../support/cli.js';
import { bin } from '../support/server-process.js';

/** The official MCP client. `call` gives a tool's structured content with its `text` and `isError`. */
export async function agentOn(transport, options = {}) {
  const client = new Client({ name: 'test', version: '1' }, options);
  await client.connect(transport);
  onTestFinished(() => client.close());
  async function call(name, values, request = {}) {
    const { content, structuredContent, isError } = await client.callTool({ name, arguments: values }, request);
    return { ...structuredContent, text: content[0].text, isError };
  }
  /** Waits as an agent is told to, however slow the machine. */
  async function finish(answer) {
    const pending = ['still_running', 'already_publishing', 'queued'].includes(answer.outcome);
    return pending ? finish(await call('wait_for_deployment', { deploymentId: answer.deploymentId })) : answer;
  }
  return { client, call, finish };
}

export const stdioAgent = (variables, options = {}) =>
  agentOn(
    new StdioClientTransport({ command: process.execPath, args: [bin, 'mcp'], env: userEnv(variables) }),
    options,
  );

export function httpAgent({ url, token }, options = {}, headers = {}) {
  const requestInit = { headers: { authorization: `Bearer ${token}`, ...headers } };
  return agentOn(new StreamableHTTPClientTransport(new URL('/mcp', url), { requestInit }), options);
}
