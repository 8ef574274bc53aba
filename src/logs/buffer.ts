/** A log keeps about this many characters of its start, and of its end. */
export const LOG_HEAD = 128 * 1024;
export const LOG_TAIL = 1024 * 1024;

const CHUNK = 32 * 1024;
const LAST_LINES = 30;
const LAST_CHARACTERS = 4000;

/** Whole lines, and where they end in the unbounded log. */
export interface Chunk {
  position: number;
  text: string;
}

export const lastLinesOf = (text: string, lines: number) => text.trimEnd().split('\n').slice(-lines).join('\n');

/** As much of an output's end as belongs in an error message. */
export const excerptOf = (text: string) => lastLinesOf(text.slice(-LAST_CHARACTERS), LAST_LINES).toWellFormed();

/** Lines that wait to be stored. However fast they come, it holds no more than a stored log would. */
export class LogBuffer {
  #chunks: Chunk[] = [];
  #position: number;
  /** Chunks up to here have been handed out, and so cannot grow. */
  #sealed = 0;
  #recent = '';

  constructor(position: number) {
    this.#position = position;
  }

  get isEmpty(): boolean {
    return this.#chunks.length === 0;
  }

  add(lines: string): void {
    for (let start = 0; start < lines.length; ) {
      const end = lines.indexOf('\n', start + CHUNK) + 1 || lines.length;
      this.#append(lines.slice(start, end));
      start = end;
    }
    this.#recent = (this.#recent + lines.slice(-LAST_CHARACTERS)).slice(-LAST_CHARACTERS);
    this.#chunks = this.#chunks.filter(({ position }) => position <= LOG_HEAD || position >= this.#position - LOG_TAIL);
  }

  #append(text: string): void {
    this.#position += text.length;
    const last = this.#chunks.at(-1);
    if (last && last.position > this.#sealed && last.text.length < CHUNK) {
      last.text += text;
      last.position = this.#position;
    } else {
      this.#chunks.push({ position: this.#position, text });
    }
  }

  pending(): Chunk[] {
    this.#sealed = this.#position;
    return [...this.#chunks];
  }

  forgetUpTo(position: number): void {
    this.#chunks = this.#chunks.filter((chunk) => chunk.position > position);
  }

  lastLines(): string {
    return excerptOf(this.#recent);
  }
}
