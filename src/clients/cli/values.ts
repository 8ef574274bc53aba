import { InvalidArgumentError } from 'commander';

const SECONDS: Record<string, number> = { '': 1, s: 1, m: 60, h: 3600, d: 86_400 };
const BYTES: Record<string, number> = { '': 1, b: 1, kb: 1e3, mb: 1e6, gb: 1e9, tb: 1e12 };

function scaled(text: string, units: Record<string, number>, example: string): number {
  const [, amount, unit = ''] = /^(\d{1,15}(?:\.\d+)?) ?([a-z]*)$/.exec(text.trim().toLowerCase()) ?? [];
  const value = Number(amount) * (Object.hasOwn(units, unit) ? (units[unit] ?? 0) : 0);
  if (!(value > 0)) throw new InvalidArgumentError(`Give ${example}.`);
  return value;
}

/** `90`, `15m`, `12h` or `30d`, in seconds. */
export const duration = (text: string) => scaled(text, SECONDS, 'a duration such as 90s, 15m, 12h or 30d');

/** `500MB` or `2GB`, in bytes. */
export const size = (text: string) => Math.ceil(scaled(text, BYTES, 'a size such as 500MB or 2GB'));

export function count(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('Give a whole number above 0.');
  return Number(text);
}

/** Also accepts `none`, as 0: commander turns a parser's null into an empty string. */
export const orNone = (parse: (text: string) => number) => (text: string) =>
  /^(none|off|never)$/i.test(text) ? 0 : parse(text);
