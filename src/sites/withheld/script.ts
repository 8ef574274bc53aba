import { setImmediate } from 'node:timers/promises';
import jsTokens from 'js-tokens';

/** How a page or a script refers to an address. A `mention` is any other string that looks like a path. */
export type Use = 'load' | 'download' | 'link' | 'call' | 'mention';

export interface Reference {
  /** As written. A `*` stands for a part that is computed. */
  address: string;
  use: Use;
}

export interface Script {
  /** The code without comments, and with every string emptied, so that code which is only shown does not count. */
  code: string;
  /** `always`: it is imported whenever the script runs, outside any block or condition. */
  imports: { name: string; always: boolean }[];
  references: Reference[];
}

const TOKENS_PER_TURN = 2000;
const IMPORT = /(?:^|[^\w$.])(?:from|import|import\s?\(|(?:__)?require\s?\()\s?$/;
const CONDITIONAL = /(?:=>|\?|:|&&|\|\||\))\s?(?:await )?(?:import|(?:__)?require)\s?\(\s?$/;
const LOAD = /(?:Worker|importScripts|register|addModule)\s?\(\s?(?:new URL\(\s?)?$/;
const CALL =
  /(?:fetch|axios|ajax|post|getJSON|sendBeacon|EventSource|(?:axios|\$|http)\.\w+)\s?\(\s?$|\.open\(\s?"",\s?$/i;
const PATH_LIKE = /^\/[\w.]|^[^:]*\.\w{1,8}(?:[?#]|$)|^api\//;

/** Reads JavaScript or TypeScript token by token. It need not be valid or complete. */
export async function readScript(text: string): Promise<Script> {
  const script: Script = { code: '', imports: [], references: [] };
  const templates: { before: string; text: string }[] = [];
  let recent = '';
  let depth = 0;
  let count = 0;

  function noteString(address: string, before: string) {
    if (address === '' || address.length > 300 || /[\n<>]/.test(address)) return;
    if (IMPORT.test(before)) {
      script.imports.push({ name: address, always: depth === 0 && !CONDITIONAL.test(before) });
      script.references.push({ address, use: 'load' });
    } else if (LOAD.test(before)) script.references.push({ address, use: 'load' });
    else if (CALL.test(before)) script.references.push({ address, use: 'call' });
    else if (PATH_LIKE.test(address)) {
      script.references.push({ address: /\+\s?$/.test(before) ? `*${address}` : address, use: 'mention' });
    }
  }

  for (const { type, value } of jsTokens(text)) {
    if (++count % TOKENS_PER_TURN === 0) await setImmediate();
    let kept = '""';
    if (type === 'StringLiteral' || type === 'NoSubstitutionTemplate') noteString(value.slice(1, -1), recent);
    else if (type === 'TemplateHead') templates.push({ before: recent, text: value.slice(1, -2) });
    else if (type === 'TemplateMiddle' || type === 'TemplateTail') {
      const { before = '', text: start = '' } = templates.pop() ?? {};
      if (type === 'TemplateTail') noteString(`${start}*${value.slice(1, -1)}`, before);
      else templates.push({ before, text: `${start}*${value.slice(1, -2)}` });
    } else if (/Comment|WhiteSpace|LineTerminator/.test(type)) kept = recent.endsWith(' ') ? '' : ' ';
    else if (type !== 'RegularExpressionLiteral') kept = value;
    if (kept === '{') depth++;
    else if (kept === '}') depth--;
    script.code += kept;
    recent = (recent + kept).slice(-32);
  }
  return script;
}
