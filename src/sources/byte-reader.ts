/** Reads a stream in pieces of the caller's choosing. */
export class ByteReader {
  readonly #chunks: AsyncIterator<Buffer>;
  #rest: Buffer = Buffer.alloc(0);

  constructor(stream: AsyncIterable<Buffer>) {
    this.#chunks = stream[Symbol.asyncIterator]();
  }

  /** The next bytes, without consuming them: at least `size`, unless the stream ends first. */
  async peek(size: number): Promise<Buffer> {
    while (this.#rest.length < size) {
      const next = await this.#chunks.next();
      if (next.done) break;
      this.#rest = this.#rest.length === 0 ? next.value : Buffer.concat([this.#rest, next.value]);
    }
    return this.#rest;
  }

  skip(size: number): void {
    this.#rest = this.#rest.subarray(size);
  }

  /** Consumes `size` bytes, or as many as are left. */
  async *take(size = Number.POSITIVE_INFINITY): AsyncGenerator<Buffer> {
    for (let left = size; left > 0; ) {
      const piece = (await this.peek(1)).subarray(0, left);
      if (piece.length === 0) return;
      this.skip(piece.length);
      left -= piece.length;
      yield piece;
    }
  }
}
