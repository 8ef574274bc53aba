import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import type { WebSocket } from 'ws';
import type { LocalLogin } from '../../config/local-login.js';
import {
  ATTACH_PATH,
  type AttachNews,
  INPUT_WINDOW_BYTES,
  PING_MS,
  SILENCE_MS,
  STREAM_BYTES,
} from '../../contract/attach.js';
import type { AttachMessage, CommandRequest, Run } from '../../contract/runs.js';
import { messageOf } from '../../errors/error.js';
import { ApiError } from '../sdk/api-error.js';
import { refusal } from '../sdk/exchange.js';

const CONNECT_MS = 20_000;
const { stdin, stdout, stderr } = process;

/**
 * Runs a command on the server with this process's standard streams. Gives the run when it has ended, or undefined if
 * the reader of the output went first, as `head` does.
 */
export async function attach(login: LocalLogin, project: string, request: CommandRequest, inTerminal: boolean) {
  const socket = await open(login, project);
  const tell = (message: AttachMessage) => socket.send(JSON.stringify(message));
  const size = () => ({ columns: stdout.columns || 80, rows: stdout.rows || 24 });
  const resize = () => tell({ type: 'resize', ...size() });
  let pinging: NodeJS.Timeout | undefined;
  let heardAt = 0;
  let untaken = 0;
  let blocked = 0;

  function passInput(): void {
    if (inTerminal) {
      stdin.setRawMode(true);
      stdout.on('resize', resize);
    }
    stdin.on('data', (bytes: Buffer) => {
      socket.send(bytes);
      untaken += bytes.length;
      if (untaken > INPUT_WINDOW_BYTES / 2) stdin.pause();
    });
    stdin.on('end', () => tell({ type: 'end' }));
  }

  async function passOutput(frame: Buffer): Promise<void> {
    const stream = frame[0] === STREAM_BYTES.stderr ? stderr : stdout;
    if (stream.write(frame.subarray(1))) return;
    blocked++;
    socket.pause();
    await once(stream, 'drain').catch(() => {});
    heardAt = performance.now();
    if (--blocked === 0) socket.resume();
  }

  try {
    return await new Promise<Run | undefined>((resolve, reject) => {
      function broken(cause: string): void {
        const message = pinging
          ? `The connection to ${login.url} broke (${cause}), which ends the command. \`shiponce runs list\` shows how far it got.`
          : `No answer from Shiponce at ${login.url} (${cause}). Check the address, and that \`shiponce serve\` is running there.`;
        reject(new ApiError('unreachable', message));
      }
      socket.on('error', (error) => broken(messageOf(error))).on('close', () => broken('it was closed'));
      socket.on('unexpected-response', (_request, response) => refusalOf(login, response).then(reject, reject));
      socket.on('pong', () => {
        heardAt = performance.now();
      });
      socket.on('open', () => {
        heardAt = performance.now();
        pinging = setInterval(() => {
          if (blocked === 0 && performance.now() - heardAt > SILENCE_MS) broken('it fell silent');
          socket.ping();
        }, PING_MS);
        tell({ type: 'start', ...request, terminal: inTerminal ? size() : undefined });
      });
      socket.on('message', (data: Buffer, isBinary) => {
        heardAt = performance.now();
        if (isBinary) return void passOutput(data);
        const news = JSON.parse(data.toString()) as AttachNews;
        if (news.type === 'started') passInput();
        else if (news.type === 'ended') resolve(news.run);
        else if (news.type === 'refused') reject(new ApiError(news.code, news.detail));
        else if (news.type === 'taken') {
          untaken -= news.bytes;
          if (untaken <= INPUT_WINDOW_BYTES / 2) stdin.resume();
        }
      });
      // Input that could not be read must not pass for input that has ended.
      stdin.on('error', reject);
      for (const stream of [stdout, stderr]) stream.setMaxListeners(0).on('error', () => resolve(undefined));
    });
  } finally {
    clearInterval(pinging);
    stdout.off('resize', resize);
    if (inTerminal) stdin.setRawMode(false);
    stdin.destroy();
    socket.terminate();
  }
}

async function open({ url, token }: LocalLogin, project: string): Promise<WebSocket> {
  const { WebSocket } = await import('ws');
  const path = ATTACH_PATH.replace('{project}', encodeURIComponent(project));
  return new WebSocket(url.replace(/\/+$/, '') + path, {
    headers: { authorization: `Bearer ${token}`, 'shiponce-client': 'cli' },
    handshakeTimeout: CONNECT_MS,
    perMessageDeflate: false,
  });
}

function refusalOf({ url }: LocalLogin, response: IncomingMessage): Promise<ApiError> {
  async function* text() {
    yield* response.setEncoding('utf8');
  }
  const header = (name: string) => response.headers[name]?.toString();
  return refusal(url, { status: response.statusCode ?? 0, header, text: text() });
}
