import { createInterface } from 'node:readline';
import { StringDecoder } from 'node:string_decoder';

const HEADER_BYTES = 8;

type Frame = [stream: 'stdout' | 'stderr', bytes: Buffer];

/** The pieces of a stream in which the engine frames standard output and error. It reads no faster than it is read. */
export async function* frames(stream: AsyncIterable<Buffer | string>): AsyncGenerator<Frame[]> {
  let pending = Buffer.alloc(0);
  for await (const chunk of stream) {
    pending = Buffer.concat([pending, chunk as Buffer]);
    const whole: Frame[] = [];
    while (pending.length >= HEADER_BYTES) {
      const end = HEADER_BYTES + pending.readUInt32BE(4);
      if (pending.length < end) break;
      whole.push([pending[0] === 2 ? 'stderr' : 'stdout', pending.subarray(HEADER_BYTES, end)]);
      pending = pending.subarray(end);
    }
    yield whole;
  }
}

/** Both of the framed streams as one text. */
export async function* framedText(stream: AsyncIterable<Buffer | string>): AsyncGenerator<string> {
  const decoders = { stdout: new StringDecoder(), stderr: new StringDecoder() };
  for await (const whole of frames(stream)) {
    const text = whole.map(([name, bytes]) => decoders[name].write(bytes)).join('');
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
