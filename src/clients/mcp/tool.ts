import type { CallToolResult, McpServer, ToolAnnotations } from '@modelcontextprotocol/server';
import type { z } from 'zod';
import type { Warning } from '../../contract/warnings.js';
import { ShiponceError } from '../../errors/error.js';
import { ApiError } from '../sdk/api-error.js';
import type { Client } from '../sdk/client.js';
import { quoteWarnings } from './log-excerpt.js';
import { withPortableSchema } from './portable-schema.js';

/** What a tool tells the agent: words to act on, and the same facts as data. */
export interface Reply {
  message: string;
  isError?: boolean;
  /** They are added to the end of the message. */
  warnings?: Warning[];
  [fact: string]: unknown;
}

export interface Call {
  client: Client;
  /** Aborts when the agent cancels or time is up. The tool then has a few seconds to say where things stand. */
  signal: AbortSignal;
}

export interface ToolDeps {
  connect(): Promise<Client>;
  /** Clients give up on a call after 60 s. */
  callSeconds?: number;
  /** Ends calls early, as when the server stops. */
  ending?: AbortSignal;
}

export type AddTool = <Input extends z.ZodObject>(
  name: string,
  definition: { description: string; input: Input; annotations: ToolAnnotations },
  run: (input: z.output<Input>, call: Call) => Promise<Reply>,
) => void;

export const changesLiveApp = { readOnlyHint: false, destructiveHint: true, openWorldHint: false };

const LAST_WORDS_MS = 5000;

/** Registers tools that answer in time, and that report a refusal as a result which the agent can read. */
export function toolsOf(server: McpServer, { connect, callSeconds = 35, ending }: ToolDeps): AddTool {
  return (name, { input, ...definition }, run) => {
    server.registerTool(name, { ...definition, inputSchema: withPortableSchema(input) }, async (values, { mcpReq }) => {
      const timeUp = new AbortController();
      const signal = AbortSignal.any([mcpReq.signal, timeUp.signal, ...(ending ? [ending] : [])]);
      const timers = [setTimeout(() => timeUp.abort(), callSeconds * 1000)];
      const overdue = new Promise<Reply>((resolve) => {
        timers.push(setTimeout(resolve, callSeconds * 1000 + LAST_WORDS_MS, noAnswer(name)));
      });
      const work = connect()
        .then((client) => run(values as z.output<typeof input>, { client, signal }))
        .catch((error) => (signal.aborted ? noAnswer(name) : refused(error)));
      try {
        return resultOf(await Promise.race([work, overdue]));
      } finally {
        timers.forEach(clearTimeout);
      }
    });
  };
}

const noAnswer = (name: string): Reply => ({
  isError: true,
  code: 'unreachable',
  message: `The server did not answer in time. Nothing is known to have failed: check with get_status, or call ${name} again.`,
});

function refused(error: Error & { code?: string }): Reply {
  const extra = error instanceof ApiError ? error.problem : error instanceof ShiponceError ? error.extra : undefined;
  return { isError: true, code: error.code, message: error.message, suggestion: extra?.suggestion };
}

// Some clients show the model only the text, and others only the structured content, so each is complete.
function resultOf({ isError = false, ...facts }: Reply): CallToolResult {
  const message = facts.warnings?.length ? `${facts.message}\n\n${quoteWarnings(facts.warnings)}` : facts.message;
  return { content: [{ type: 'text', text: message }], structuredContent: { ...facts, message }, isError };
}
