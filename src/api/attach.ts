import { once } from 'node:events';
import { type IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { PassThrough } from 'node:stream';
import { type WebSocket, WebSocketServer } from 'ws';
import { z } from 'zod';
import { ATTACH_PATH, type AttachNews, INPUT_WINDOW_BYTES, SILENCE_MS, STREAM_BYTES } from '../contract/attach.js';
import { projectNameSchema } from '../contract/names.js';
import { type AttachMessage, attachMessage } from '../contract/runs.js';
import { ShiponceError } from '../errors/error.js';
import type { App } from './app.js';
import type { ProjectRequest } from './claiming.js';
import { runCommand } from './commands.js';
import type { ApiDeps } from './deps.js';
import { explain } from './problems.js';

/** Output waits for the client, so only one that sends without ever reading has this much unread. */
const MOST_UNREAD_BYTES = 8 * 2 ** 20;
const LAST_WORDS_MS = 1000;

/** The WebSocket behind `shiponce run`. Its request passes the same hooks as any other. */
export function attachRoute(app: App, deps: ApiDeps): void {
  const sockets = new WebSocketServer({ noServer: true, clientTracking: false, maxPayload: INPUT_WINDOW_BYTES });
  const heads = new WeakMap<IncomingMessage, Buffer>();
  app.server.on('upgrade', (request, socket, head) => {
    heads.set(request, head);
    const response = new ServerResponse(request);
    response.shouldKeepAlive = false;
    response.assignSocket(socket.on('error', () => {}) as Socket);
    response.on('finish', () => (socket as Socket).destroySoon());
    app.routing(request, response);
  });

  app.route({
    method: 'GET',
    url: ATTACH_PATH.replace('{project}', ':project'),
    config: { access: 'account' },
    schema: { hide: true, params: z.object({ project: projectNameSchema }) },
    async handler(request, reply) {
      const head = heads.get(request.raw);
      if (!head) {
        throw new ShiponceError(
          'invalid_request',
          'This route is a WebSocket. If a proxy stands before the API, let it pass on the Upgrade header.',
        );
      }
      reply.hijack();
      sockets.handleUpgrade(request.raw, request.raw.socket, head, (socket) => void converse(deps, request, socket));
    },
  });
}

async function converse(deps: ApiDeps, request: ProjectRequest, socket: WebSocket): Promise<void> {
  const client = new AttachedClient(socket);
  const { closing } = request.server;
  try {
    const { command, service, terminal } = await client.start(closing);
    const { run } = await runCommand(
      deps,
      request,
      { command, service },
      {
        input: client.input,
        terminal: terminal && { ...terminal, onResize: (listener) => client.onResize(listener) },
        output: (stream, bytes) => client.send(Buffer.concat([Buffer.of(STREAM_BYTES[stream]), bytes])),
        clientGone: client.gone,
        onStart: (id) => client.tell({ type: 'started', id }),
      },
    );
    client.tell({ type: 'ended', run });
  } catch (error) {
    if (client.gone.aborted) return;
    const { code, message } = explain(error as Error, request);
    if (code === 'internal_error') request.log.error({ err: error }, 'An attached run failed');
    client.tell({ type: 'refused', code, detail: message });
  }
  // The client closes first, since closing on it could discard output that it has yet to read.
  if (!client.gone.aborted && !closing.aborted) await once(client.gone, 'abort', { signal: closing }).catch(() => {});
  if (!client.gone.aborted) setTimeout(() => socket.terminate(), LAST_WORDS_MS);
}

type Start = Extract<AttachMessage, { type: 'start' }>;

/** The server's end of the connection. A client that breaks the protocol or falls silent counts as gone. */
class AttachedClient {
  readonly input = new PassThrough();
  readonly #gone = new AbortController();
  readonly gone = this.#gone.signal;
  #untaken = 0;
  #size?: { columns: number; rows: number };
  #resize?: (columns: number, rows: number) => void;
  #begin?: (start: Start) => void;

  constructor(private readonly socket: WebSocket) {
    const silence = setTimeout(() => socket.terminate(), SILENCE_MS);
    const heard = () => (socket.bufferedAmount > MOST_UNREAD_BYTES ? socket.terminate() : silence.refresh());
    socket.on('ping', heard).on('error', () => socket.terminate());
    socket.on('message', (data: Buffer, isBinary) => {
      heard();
      if (isBinary) this.#takeInput(data);
      else this.#takeMessage(data.toString());
    });
    socket.on('close', () => {
      clearTimeout(silence);
      this.#gone.abort();
    });
  }

  start(closing: AbortSignal): Promise<Start> {
    return new Promise((resolve, reject) => {
      const giveUp = () => reject(new ShiponceError('unavailable', 'The server is stopping. Run the command again.'));
      this.#begin = resolve;
      if (closing.aborted) giveUp();
      closing.addEventListener('abort', giveUp, { signal: this.gone });
      this.gone.addEventListener('abort', giveUp);
    });
  }

  onResize(listener: (columns: number, rows: number) => void): void {
    this.#resize = listener;
    if (this.#size) listener(this.#size.columns, this.#size.rows);
  }

  /** Resolves when the connection has taken it, or is gone. */
  send(data: Buffer | string): Promise<void> {
    return new Promise((resolve) => this.socket.send(data, () => resolve()));
  }

  tell(news: AttachNews): void {
    void this.send(JSON.stringify(news));
  }

  #takeInput(bytes: Buffer): void {
    if (this.gone.aborted || bytes.length === 0) return;
    this.#untaken += bytes.length;
    if (this.input.writableEnded) this.#refuse('Input came after its end');
    else if (this.#untaken > INPUT_WINDOW_BYTES) this.#refuse('Too much input came before it was taken');
    else {
      this.input.write(bytes, () => {
        this.#untaken -= bytes.length;
        this.tell({ type: 'taken', bytes: bytes.length });
      });
    }
  }

  #takeMessage(text: string): void {
    let message: AttachMessage;
    try {
      message = attachMessage.parse(JSON.parse(text));
    } catch (error) {
      const [issue] = error instanceof z.ZodError ? error.issues : [];
      this.#refuse(issue ? `${issue.path.join('/') || 'message'}: ${issue.message}` : 'A message was not JSON');
      return;
    }
    if (message.type === 'start') this.#begin?.(message);
    else if (message.type === 'end') this.input.end();
    else {
      this.#size = message;
      this.#resize?.(message.columns, message.rows);
    }
  }

  #refuse(fault: string): void {
    this.tell({ type: 'refused', code: 'invalid_request', detail: `${fault}. Correct that and run it again.` });
    this.#gone.abort();
    setTimeout(() => this.socket.terminate(), LAST_WORDS_MS);
  }
}
