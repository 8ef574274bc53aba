import type { Diagnosis, Output } from './diagnose.js';
import type { Place, Places } from './places.js';

const NAME = /(?<![\w/-])[A-Z][A-Z0-9]{1,60}(?:_[A-Z0-9]{1,60}){0,10}(?![\w/-])/g;
const COMPLAINT =
  /\b(missing|required|unset|undefined|not (set|defined|found|provided|configured)|must be (set|defined|provided)|please set|needs?)\b/i;
const OF_ENV = /\b(env|environment|variables?)\b/i;
/** A read with no default, in JavaScript or Python. */
const READ =
  /(?:process\.env\.|import\.meta\.env\.|(?:process\.env|environ)\[["']|(?:getenv|environ\.get)\(["'])([A-Z][A-Z0-9_]{1,100})\b(?!["']?\]?\s*(?:,\s*["'\d]|\|\||\?\?|[!=]=))/g;
/** Set by Shiponce, or no variable at all. */
const NEVER_MISSING = /^(PORT|HOST|NODE_ENV|ERR_\w+|MODULE_NOT_FOUND|ERROR|FATAL|WARN|WARNING|INFO|API|URL|ENV|ID)$/;

/** A variable that the output asks for by name, or that the line which failed reads. */
export async function missingVariable(
  output: Output,
  places: Places,
  place: Place | undefined,
): Promise<Diagnosis | undefined> {
  const isUnset = (name: string) => !NEVER_MISSING.test(name) && !output.envNames.includes(name);
  // A complaint further up may be a warning that the app lived with.
  const telling = output.errorAt < 0 ? output.lines.slice(-3) : output.lines.slice(output.errorAt, output.errorAt + 4);
  const named = telling
    .filter((line) => COMPLAINT.test(line) && !/^\s*(ReferenceError|NameError)/.test(line))
    .flatMap((line) => (line.match(NAME) ?? []).filter((name) => name.includes('_') || OF_ENV.test(line)));
  const text = place?.line ? (await places.linesOf(place.file))[place.line - 1] : undefined;
  const read = [...(text ?? '').matchAll(READ)].map(([, name = '']) => name);

  const variables = [...new Set((named.some(isUnset) ? named : read).filter(isUnset))].slice(0, 10);
  if (variables.length === 0) return undefined;
  const fix = `Set ${variables.join(', ')} in the project's env, then publish the same files again.`;
  return { cause: 'missing_variable', ...place, variables, fix };
}
