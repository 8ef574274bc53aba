import { setImmediate } from 'node:timers/promises';
import { Parser } from 'htmlparser2';

export interface Element {
  name: string;
  attributes: Record<string, string>;
  /** The content of a `script`. */
  text: string;
}

export interface Html {
  elements: Element[];
  /** How many characters of text the page shows before any script runs. */
  textLength: number;
}

const CHARACTERS_PER_TURN = 64 * 1024;
/** What is inside these is neither loaded nor shown. */
const INERT = /^(template|noscript)$/;
const NOT_TEXT = /^(script|style|title)$/;

export async function readHtml(text: string): Promise<Html> {
  const html: Html = { elements: [], textLength: 0 };
  let inert = 0;
  let open: Element | undefined;
  const parser = new Parser({
    onopentag(name, attributes) {
      if (INERT.test(name)) inert++;
      open = { name, attributes, text: '' };
      if (inert === 0) html.elements.push(open);
    },
    ontext(part) {
      if (open && NOT_TEXT.test(open.name)) open.text += part;
      else if (inert === 0) html.textLength += part.trim().length;
    },
    onclosetag(name) {
      if (INERT.test(name)) inert--;
      open = undefined;
    },
  });
  for (let start = 0; start < text.length; start += CHARACTERS_PER_TURN) {
    if (start > 0) await setImmediate();
    parser.write(text.slice(start, start + CHARACTERS_PER_TURN));
  }
  parser.end();
  return html;
}
