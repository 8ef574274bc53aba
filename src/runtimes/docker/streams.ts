import { createInterface } from 'node:readline';
import { StringDecoder } from 'node:string_decoder';

const HEADER_BYTES = 8;

/** The text of a stream in which the engine frames standard output and error. It reads no faster than it is read. */
export async function* framedText(stream: AsyncIterable<Buffer | string>): AsyncGenerator<string> {
  const [stdout, stderr] = [new StringDecoder(), new StringDecoder()];
  let pending = Buffer.alloc(0);
  for await (const chunk of stream) {
    pending = Buffer.concat([pending, chunk as Buffer]);
    let text = '';
    while (pending.length >= HEADER_BYTES) {
      const end = HEADER_BYTES + pending.readUInt32BE(4);
      if (pending.length < end) break;
      text += (pending[0] === 2 ? stderr : stdout).write(pending.subarray(HEADER_BYTES, end));
      pending = pending.subarray(end);
    }
    if (text) yield text;
  }
}

export interface Progress {
  id?: string;
  stream?: string;
  status?: string;
  aux?: unknown;
  Actor?: { Attributes: { name?: string } };
}

/**
 * Reads a build, pull, push, load or event feed to its end. The engine answers 200 and reports failure as an event, which is
 * thrown here. dockerode's `followProgress` would keep every event in memory.
 */
export async function readProgress(input: NodeJS.ReadableStream, onEvent?: (event: Progress) => void): Promise<void> {
  for await (const line of createInterface({ input, crlfDelay: Number.POSITIVE_INFINITY })) {
    if (!line) continue;
    const event: Progress & { error?: string; errorDetail?: { message?: string } } = JSON.parse(line);
    const failure = event.errorDetail?.message ?? event.error;
    if (failure) throw new Error(failure);
    onEvent?.(event);
  }
}
