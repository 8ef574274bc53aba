/** A part of a script as psql reads it. */
export type Piece =
  /** `bare` is its start with no comments, for telling what kind it is. A `copy` is followed by its rows. */
  | { type: 'statement' | 'copy'; text: string; bare: string; line: number }
  | { type: 'rows'; text: string }
  | { type: 'end of rows' }
  /** A line that begins with a backslash. */
  | { type: 'command'; text: string; line: number };

/** Blanks, a comment or its start, the start of an escaped or dollar-quoted string, a word, a command, or one character. */
const TOKEN =
  /[ \t\r\n\f\v]+|--[^\n]*|\/\*|e'|\$(?:[a-z_\x80-\uffff][\w\x80-\uffff]*)?\$|[a-z_\x80-\uffff][\w$\x80-\uffff]*|\d+|\\[^\n]*|./isy;
const BARE_LENGTH = 400;
const HAS_BODY = /^create (or replace )?(function|procedure) /i;

/**
 * Cuts PostgreSQL's SQL into statements as it arrives, knowing strings, dollar quotes, comments, function bodies and
 * the rows of a `COPY`. It stands in for psql, which would also run a script's shell commands.
 */
export class SqlScript {
  #partial = '';
  #line = 1;
  #inRows = false;
  /** What ends the string, name or comment that is open. */
  #closer: string | undefined;
  #comments = 0;
  #statement = { text: '', bare: '', line: 0, parentheses: 0, blocks: 0, last: '', readsInput: false };

  /** The characters that are held because their line or statement has not ended. */
  get held(): number {
    return this.#partial.length + this.#statement.text.length;
  }

  /** Whether a statement has begun and not ended. */
  get isOpen(): boolean {
    return this.#statement.bare !== '' || this.#closer !== undefined || this.#inRows;
  }

  /** The pieces that this text completes. */
  write(text: string): Piece[] {
    const cut = text.lastIndexOf('\n') + 1;
    const lines = cut > 0 ? this.#partial + text.slice(0, cut) : '';
    this.#partial = cut > 0 ? text.slice(cut) : this.#partial + text;
    const pieces: Piece[] = [];
    for (let at = 0; at < lines.length; ) {
      const end = this.#inRows
        ? this.#rows(lines, at, pieces)
        : this.#closer
          ? this.#quoted(lines, at)
          : this.#token(lines, at, pieces);
      const passed = lines.slice(at, end);
      for (let found = passed.indexOf('\n'); found >= 0; found = passed.indexOf('\n', found + 1)) this.#line++;
      at = end;
    }
    return pieces;
  }

  /** The last statement, which needs no semicolon. Afterwards `isOpen` tells that the script was cut short. */
  end(): Piece[] {
    const pieces = this.write('\n');
    if (!this.#closer && !this.#inRows) this.#finish(pieces);
    return pieces;
  }

  #rows(lines: string, at: number, pieces: Piece[]): number {
    const marker = /(?<![^\n])\\\.\r?\n/g;
    marker.lastIndex = at;
    const found = marker.exec(lines);
    const text = lines.slice(at, found?.index);
    if (text) pieces.push({ type: 'rows', text });
    if (!found) return lines.length;
    pieces.push({ type: 'end of rows' });
    this.#inRows = false;
    return marker.lastIndex;
  }

  #quoted(lines: string, at: number): number {
    const closer = this.#closer as string;
    let end = lines.length;
    if (closer === '*/' || closer === "E'") {
      const marks = closer === '*/' ? /\/\*|\*\//g : /\\.|''|'/gs;
      marks.lastIndex = at;
      for (let found = marks.exec(lines); found && this.#closer; found = marks.exec(lines)) {
        if (closer === '*/') this.#comments += found[0] === '/*' ? 1 : -1;
        if (closer === '*/' ? this.#comments > 0 : found[0] !== "'") continue;
        this.#closer = undefined;
        end = marks.lastIndex;
        break;
      }
    } else if (lines.includes(closer, at)) {
      end = lines.indexOf(closer, at) + closer.length;
      this.#closer = undefined;
    }
    this.#add(lines.slice(at, end), closer === '*/');
    return end;
  }

  #token(lines: string, at: number, pieces: Piece[]): number {
    TOKEN.lastIndex = at;
    const [token] = TOKEN.exec(lines) as RegExpExecArray;
    const statement = this.#statement;
    if (token.startsWith('\\')) {
      pieces.push({ type: 'command', text: token.trim(), line: this.#line });
    } else if (/^([ \t\r\n\f\v]|--|\/\*)/.test(token)) {
      this.#add(token, true);
      if (token === '/*') [this.#closer, this.#comments] = ['*/', 1];
    } else if (token === ';' && statement.parentheses === 0 && statement.blocks === 0) {
      this.#finish(pieces);
      // The rows begin on the next line.
      if (this.#inRows) return lines.indexOf('\n', at) + 1;
    } else {
      this.#add(token, false);
      const word = token.toLowerCase();
      if (word === "e'") this.#closer = "E'";
      else if (/^(['"]|\$.*\$)$/s.test(token)) this.#closer = token;
      else if (token === '(') statement.parentheses++;
      else if (token === ')') statement.parentheses = Math.max(0, statement.parentheses - 1);
      else if (statement.parentheses === 0) {
        if (word === 'stdin' && statement.last === 'from') statement.readsInput = /^copy /i.test(statement.bare);
        if (word === 'atomic' && statement.last === 'begin' && HAS_BODY.test(statement.bare)) statement.blocks++;
        if (statement.blocks > 0) statement.blocks += word === 'case' ? 1 : word === 'end' ? -1 : 0;
      }
      statement.last = word;
    }
    return at + token.length;
  }

  #add(text: string, isBlank: boolean): void {
    const statement = this.#statement;
    if (statement.bare === '') {
      if (isBlank) return;
      statement.line = this.#line;
    }
    statement.text += text;
    if (statement.bare.length >= BARE_LENGTH || (isBlank && statement.bare.endsWith(' '))) return;
    statement.bare += isBlank ? ' ' : text.slice(0, BARE_LENGTH);
  }

  #finish(pieces: Piece[]): void {
    const { text, bare, line, readsInput } = this.#statement;
    if (bare) pieces.push({ type: readsInput ? 'copy' : 'statement', text, bare: bare.trim(), line });
    this.#inRows = readsInput;
    this.#statement = { text: '', bare: '', line: 0, parentheses: 0, blocks: 0, last: '', readsInput: false };
  }
}
