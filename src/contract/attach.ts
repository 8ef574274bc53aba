import type { Run } from './runs.js';

// An attached run is a WebSocket. The client sends `start`, then input as binary messages, and `end` after the last.
// The server sends output as binary messages whose first byte names the stream, and at last `ended` or `refused`.

export const ATTACH_PATH = '/v1/projects/{project}/runs/attach';

export const STREAM_BYTES = { stdout: 1, stderr: 2 } as const;

/**
 * The most input that a client may have sent beyond what `taken` has confirmed. So the server can always read on, and
 * notices a client that leaves while its command is not reading.
 */
export const INPUT_WINDOW_BYTES = 2 ** 20;

/** The client pings this often. Either side gives the other up after the longer time without a sign of life. */
export const PING_MS = 10_000;
export const SILENCE_MS = 60_000;

export type AttachNews =
  | { type: 'started'; id: string }
  | { type: 'taken'; bytes: number }
  | { type: 'ended'; run: Run }
  | { type: 'refused'; code: string; detail: string };
