import { plain } from './plain-text.js';
import { type Range, SecretFinder } from './secret-finder.js';
import { partsOf } from './secret-parts.js';

const MASK = '[masked]';
const LONGEST_LINE = 16 * 1024;
/** Room for the longest piece of a secret that is looked for, with its quotes escaped several times over. */
const HELD_BACK = 1024;

/** The passwords of apps' databases are in no env that is stored, so they are known by their shape. */
export const DATABASE_PASSWORD_PREFIX = 'shpg_';
const DATABASE_PASSWORD = new RegExp(`${DATABASE_PASSWORD_PREFIX}[\\da-f]{32}`, 'g');

/** Turns a program's output into whole lines of plain text in which no env value shows, wherever the writes were cut. */
export class LogFilter {
  readonly #finder: SecretFinder;
  #partial = '';
  /** Where, in the partial line, a secret ends whose mask has been written. Negative if there is none. */
  #maskedUntil = -1;

  constructor(env: Record<string, string>) {
    this.#finder = new SecretFinder(new Set(Object.values(env).flatMap((value) => [...partsOf(value)])));
  }

  /** For a text that is complete. */
  clean(text: string): string {
    const whole = plain(text);
    return this.#mask(whole, whole.length, -1).masked;
  }

  /** The lines that this piece completes. */
  write(piece: string): string {
    const cut = piece.lastIndexOf('\n') + 1;
    const lines = cut > 0 ? this.#take(this.#partial + piece.slice(0, cut), 0) : '';
    this.#partial += piece.slice(cut);
    if (this.#partial.length <= LONGEST_LINE + HELD_BACK) return lines;
    // An endless line is broken up, holding back enough for a secret that has only begun.
    return `${lines}${this.#take(this.#partial, HELD_BACK)}\n`;
  }

  /** The last line, if it had no line break. */
  end(): string {
    return this.#partial === '' ? '' : this.write('\n');
  }

  /** Masks the output but for its last characters, which become the partial line. */
  #take(output: string, heldBack: number): string {
    const text = plain(output);
    const end = Math.max(0, text.length - heldBack);
    const { masked, maskedUntil } = this.#mask(text, end, this.#maskedUntil);
    this.#partial = text.slice(end);
    this.#maskedUntil = heldBack > 0 ? maskedUntil - end : -1;
    return masked;
  }

  #secretsIn(text: string): Range[] {
    const found = this.#finder.find(text);
    if (!text.includes(DATABASE_PASSWORD_PREFIX)) return found;
    for (const { index, 0: password } of text.matchAll(DATABASE_PASSWORD)) found.push([index, index + password.length]);
    return found.sort(([a], [b]) => a - b);
  }

  /** Masks the text up to `end`. Secrets that touch or overlap share one mask. */
  #mask(text: string, end: number, maskedUntil: number) {
    let masked = '';
    for (const [from, to] of this.#secretsIn(text)) {
      if (from >= end) break;
      if (from > maskedUntil) masked += text.slice(Math.max(0, maskedUntil), from) + MASK;
      maskedUntil = Math.max(maskedUntil, to);
    }
    return { masked: (masked + text.slice(Math.max(0, maskedUntil), end)).toWellFormed(), maskedUntil };
  }
}
