import type { IncomingMessage, ServerResponse } from 'node:http';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler } from '@modelcontextprotocol/server';
import type { Client } from '../client/client.js';
import { createMcpServer } from './server.js';

/** Answers one streamable HTTP request. No session is kept, so any API process can answer the next. */
export async function answerOverHttp(
  client: Client,
  request: IncomingMessage,
  response: ServerResponse,
  body: unknown,
) {
  const handler = createMcpHandler(() => createMcpServer({ connect: async () => client }));
  try {
    await toNodeHandler(handler)(request, response, body);
  } finally {
    await handler.close();
  }
}
