import { plain } from './plain-text.js';

const MASK = '[masked]';
const LONGEST_LINE = 16 * 1024;
/** Masking these would garble ordinary output and hide nothing. */
const NOT_SECRET = /^(.{0,3}|\d{1,5}|true|false|null|production|development|staging|test|info|warn|error|debug)$/i;

/** A value as programs tend to print it: line by line, in JSON, in a URL, or only a URL's password. */
function spellingsOf(value: string): string[] {
  const password = URL.canParse(value) ? new URL(value).password : '';
  const lines = plain(value).split('\n');
  return [...lines, JSON.stringify(value).slice(1, -1), encodeURIComponent(value.toWellFormed()), password].map(
    (spelling) => spelling.trim(),
  );
}

/** Turns a program's output into whole lines of plain text in which no env value shows, wherever the writes were cut. */
export class LogFilter {
  readonly #secrets: string[];
  #partial = '';

  constructor(env: Record<string, string>) {
    const values = Object.values(env).filter((value) => !NOT_SECRET.test(value.trim()));
    this.#secrets = [...new Set(values.flatMap(spellingsOf))]
      .filter((secret) => !NOT_SECRET.test(secret))
      .sort((a, b) => b.length - a.length);
  }

  /** For a text that is complete. */
  clean(text: string): string {
    return this.#secrets.reduce((masked, secret) => masked.replaceAll(secret, MASK), plain(text)).toWellFormed();
  }

  /** The lines that this piece completes. */
  write(piece: string): string {
    const cut = piece.lastIndexOf('\n') + 1;
    const lines = cut > 0 ? this.clean(this.#partial + piece.slice(0, cut)) : '';
    this.#partial = cut > 0 ? piece.slice(cut) : this.#partial + piece;

    const heldBack = this.#secrets[0]?.length ?? 0;
    if (this.#partial.length <= LONGEST_LINE + heldBack) return lines;
    // An endless line is broken up, holding back enough for a secret that has only begun.
    const long = this.clean(this.#partial);
    const end = Math.max(0, long.length - heldBack);
    this.#partial = long.slice(end);
    return `${lines}${long.slice(0, end).toWellFormed()}\n`;
  }

  /** The last line, if it had no line break. */
  end(): string {
    return this.#partial === '' ? '' : this.write('\n');
  }
}
