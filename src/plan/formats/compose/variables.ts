import { parse } from 'dotenv';

const MAX_DEPTH = 20;
const MAX_ADDED_CHARACTERS = 4 * 2 ** 20;
const TOKEN = /\$\$|\$([A-Za-z_]\w*)|\$\{(?:([A-Za-z_]\w*)(\}|:?[-+?]))?|[{}]/g;

type Values = Record<string, string>;

/** Puts variables into a compose file's texts, and notes those that it lacked. */
export class Variables {
  /** Those that were used with no default, and became empty. */
  readonly unset = new Set<string>();
  /** Those that the file insists on, as in `${NAME:?}`. */
  readonly required = new Set<string>();
  #added = 0;

  constructor(private readonly values: Values) {}

  get(name: string, beneath: Values = {}): string | undefined {
    return [this.values, beneath].find((values) => Object.hasOwn(values, name))?.[name];
  }

  interpolate(text: string, beneath?: Values): string {
    const tokens = new RegExp(TOKEN);
    let at = 0;

    // A default that is not used is read all the same, to find its end.
    const read = (depth: number, isUsed: boolean): string => {
      if (depth > MAX_DEPTH) throw new Error(`variables are nested more than ${MAX_DEPTH} deep`);
      let result = '';
      let braces = 0;
      for (let match = tokens.exec(text); match; match = tokens.exec(text)) {
        const [token, bare, braced, operator = '}'] = match;
        result += text.slice(at, match.index);
        at = tokens.lastIndex;
        const name = bare ?? braced;
        if (token === '}' && depth > 0 && braces-- === 0) return result;
        if (token === '{') braces++;
        if (token === '${') throw new Error('a variable in braces is not well formed. Write $$ for a dollar sign');
        if (name === undefined) {
          result += token[0];
          continue;
        }
        const value = this.get(name, beneath);
        const has = operator.startsWith(':') ? !!value : value !== undefined;
        const kind = operator.at(-1);
        const takesOther = kind === '+' ? has : kind === '-' && !has;
        const other = kind === '}' ? '' : read(depth + 1, isUsed && takesOther);
        if (isUsed && !has && kind === '}') this.unset.add(name);
        if (isUsed && !has && kind === '?') this.required.add(name);
        this.#added += value?.length ?? 0;
        if (this.#added > MAX_ADDED_CHARACTERS) throw new Error('its variables add more than 4 MB to it');
        result += takesOther ? other : (value ?? '');
      }
      if (depth > 0) throw new Error('a variable lacks its closing brace');
      return result + text.slice(at);
    };
    return read(0, true);
  }

  /** The same tree with every text interpolated. Keys stay as they are. */
  within(tree: unknown): unknown {
    if (typeof tree === 'string') return this.interpolate(tree);
    if (Array.isArray(tree)) return tree.map((each) => this.within(each));
    if (typeof tree !== 'object' || tree === null) return tree;
    return Object.fromEntries(Object.entries(tree).map(([key, value]) => [key, this.within(value)]));
  }

  /** An env file's values. All but those in single quotes can use variables, also the file's earlier ones. */
  envFile(text: string): Values {
    const literal = new Set(
      Array.from(text.matchAll(/^[ \t]*(?:export )?([\w.-]+)[ \t]*=[ \t]*'/gm), ([, name]) => name),
    );
    const values: Values = {};
    for (const [name, value] of Object.entries(parse(text)))
      values[name] = literal.has(name) ? value : this.interpolate(value, values);
    return values;
  }
}
