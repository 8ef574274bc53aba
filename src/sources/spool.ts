import { createHash } from 'node:crypto';
import { type FileHandle, open, unlink } from 'node:fs/promises';
import type { Content } from './content.js';
import { withTemporary } from './stores/local-files.js';

const CHUNK = 256 * 1024;

/**
 * Holds an upload's files, end to end in one temporary file, until all are known to be good. The file has no name, so
 * nothing of it outlives the request, even if the process is killed.
 */
export class Spool {
  #pending: Buffer[] = [];
  #written = 0;
  #size = 0;
  #start = 0;
  #hash = createHash('sha256');

  private constructor(
    private readonly file: FileHandle,
    private readonly claim: (bytes: number) => void,
  ) {}

  /** `claim` is told of all bytes before they are written, and may refuse them by throwing. */
  static use<T>(parent: string, claim: (bytes: number) => void, work: (spool: Spool) => Promise<T>): Promise<T> {
    return withTemporary(parent, async (path) => {
      const file = await open(path, 'wx+', 0o600);
      try {
        await unlink(path);
        return await work(new Spool(file, claim));
      } finally {
        await file.close();
      }
    });
  }

  async write(chunk: Buffer): Promise<void> {
    this.claim(chunk.length);
    this.#hash.update(chunk);
    // A small piece of a large buffer would keep all of that alive.
    this.#pending.push(chunk.length < 4096 ? Buffer.from(chunk) : chunk);
    this.#size += chunk.length;
    if (this.#size - this.#written >= CHUNK) await this.flush();
  }

  /** Ends the current file. It can be opened after `flush`. */
  cut(): Content {
    const [start, end] = [this.#start, this.#size];
    const hash = this.#hash.digest('hex');
    this.#hash = createHash('sha256');
    this.#start = end;
    return { hash, size: end - start, open: () => this.#read(start, end) };
  }

  async flush(): Promise<void> {
    await this.file.writeFile(Buffer.concat(this.#pending.splice(0)));
    this.#written = this.#size;
  }

  /** Some of the bytes from `start` on, and none from `end` on. */
  async readAt(start: number, end: number): Promise<Buffer> {
    const buffer = Buffer.allocUnsafe(Math.min(CHUNK, end - start));
    const { bytesRead } = await this.file.read(buffer, 0, buffer.length, start);
    if (bytesRead === 0) throw new Error('The spool ends before the range that was asked for.');
    return buffer.subarray(0, bytesRead);
  }

  async *#read(start: number, end: number): AsyncGenerator<Buffer> {
    for (let at = start; at < end; ) {
      const piece = await this.readAt(at, end);
      at += piece.length;
      yield piece;
    }
  }
}
