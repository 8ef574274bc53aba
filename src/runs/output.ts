import { LogFilter } from '../logs/filter.js';

/** A run keeps this many characters of its output's start, and of its end. */
const HEAD = 16 * 1024;
const TAIL = 48 * 1024;

/** What is kept of a run's output: masked, and without the middle of a long one. */
export class KeptOutput {
  readonly #filter: LogFilter;
  #head = '';
  #tail = '';
  #length = 0;

  constructor(env: Record<string, string>) {
    this.#filter = new LogFilter(env);
  }

  /** Of all that was written, whether it is kept or not. */
  get length(): number {
    return this.#length;
  }

  get text(): string {
    const tail = this.#tail.slice(-TAIL);
    const dropped = this.#length - this.#head.length - tail.length;
    const gap = dropped > 0 ? `\n[${dropped} characters of output were left out here]\n` : '';
    return (this.#head + gap + tail).toWellFormed();
  }

  write(piece: string): void {
    this.#add(this.#filter.write(piece));
  }

  end(): void {
    this.#add(this.#filter.end());
  }

  #add(lines: string): void {
    const room = HEAD - this.#head.length;
    this.#length += lines.length;
    this.#head += lines.slice(0, room);
    this.#tail += lines.slice(room);
    if (this.#tail.length > 2 * TAIL) this.#tail = this.#tail.slice(-TAIL);
  }
}
