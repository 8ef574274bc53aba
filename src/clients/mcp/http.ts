import type { IncomingMessage, ServerResponse } from 'node:http';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { createMcpServer } from './server.js';
import type { ToolDeps } from './tool.js';

/** Answers one streamable HTTP request. No session is kept, so any API process can answer the next. */
export async function answerOverHttp(
  deps: ToolDeps,
  request: IncomingMessage,
  response: ServerResponse,
  body: unknown,
) {
  const handler = createMcpHandler(() => createMcpServer(deps));
  try {
    await toNodeHandler(handler)(request, response, body);
  } finally {
    await handler.close();
  }
}
