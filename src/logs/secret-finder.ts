import { plain } from './plain-text.js';
import { isWorthHiding } from './secret-parts.js';
import { spellingsOf } from './spellings.js';

/** The lengths that are looked for, one for each bit of a number. A longer spelling is looked for in pieces. */
const SHORTEST = 4;
const LONGEST = SHORTEST + 31;

export type Range = [start: number, end: number];

/**
 * Finds any spelling of any of some secrets, in time that grows with the text and not with their number or length.
 * Backslashes are left out of the comparison, so it does not matter which quotes were escaped, or how many times.
 */
export class SecretFinder {
  readonly #pieces = new Set<string>();
  /** By a hash of a piece's first characters, the lengths of the pieces that begin so. */
  readonly #lengths: Int32Array;

  constructor(secrets: Iterable<string>) {
    for (const secret of secrets) {
      for (const spelling of spellingsOf(secret)) {
        const shown = plain(spelling).trim();
        const bare = shown.replaceAll('\\', '');
        if (isWorthHiding(bare)) this.#add(bare);
        else for (const each of [shown, shown.replaceAll('\\', '\\\\')]) if (isWorthHiding(shown)) this.#add(each);
      }
    }
    this.#lengths = new Int32Array(Math.min(this.#pieces.size * 64, 2 ** 18) + 1);
    for (const piece of this.#pieces) {
      const slot = this.#slotAt(piece, 0);
      this.#lengths[slot] = (this.#lengths[slot] ?? 0) | (1 << (piece.length - SHORTEST));
    }
  }

  /** Where they are in a plain text, in order. Ranges may overlap. */
  find(text: string): Range[] {
    if (this.#pieces.size === 0) return [];
    const found = this.#scan(text);
    if (!text.includes('\\')) return found;
    const bare = text.replaceAll('\\', '');
    const places = new Uint32Array(bare.length + 1).fill(text.length);
    for (let at = 0, count = 0; at < text.length; at++) if (text[at] !== '\\') places[count++] = at;
    // A range takes in the backslashes after it, so that the pieces of one secret touch.
    const escaped = this.#scan(bare).map((range) => range.map((at) => places[at]) as Range);
    return [...found, ...escaped].sort(([a], [b]) => a - b);
  }

  #add(spelling: string): void {
    for (let at = 0; at + LONGEST < spelling.length; at += LONGEST) this.#pieces.add(spelling.slice(at, at + LONGEST));
    this.#pieces.add(spelling.slice(-LONGEST));
  }

  #scan(text: string): Range[] {
    const found: Range[] = [];
    for (let at = 0; at + SHORTEST <= text.length; at++) {
      for (let lengths = this.#lengths[this.#slotAt(text, at)] ?? 0; lengths !== 0; ) {
        const bit = 31 - Math.clz32(lengths);
        const end = at + SHORTEST + bit;
        if (end <= text.length && this.#pieces.has(text.slice(at, end))) {
          found.push([at, end]);
          break;
        }
        lengths ^= 1 << bit;
      }
    }
    return found;
  }

  #slotAt(text: string, at: number): number {
    let hash = 0;
    for (let index = at; index < at + SHORTEST; index++) hash = (hash * 127 + text.charCodeAt(index)) | 0;
    return (hash >>> 0) % this.#lengths.length;
  }
}
