import type { DeploymentError } from '../../contract/deployments.js';
import { placeOf } from '../../contract/failure-text.js';
import { CROSS_DEVICE, CROSS_DEVICE_FIX } from '../../logs/cross-device.js';
import { OUT_OF_MEMORY } from '../../watch/incidents.js';
import { missingModule } from './missing-module.js';
import { missingVariable } from './missing-variable.js';
import type { Places } from './places.js';

export type Diagnosis = Pick<DeploymentError, 'cause' | 'file' | 'line' | 'variables' | 'fix'>;

export interface Output {
  lines: string[];
  /** The line that states the error, or -1. */
  errorAt: number;
  /** The variables that the project has. */
  envNames: string[];
}

const MAX_LINE = 600;
const TYPE_ERROR = /\berror TS\d+:|^Type error:/;
const SYNTAX_ERROR =
  /\b(Syntax ?|Indentation|Tab)Error\b(?!.*JSON)|PARSE_ERROR|\berror TS1\d{3}:|Parsing ecmascript|(ERROR\]?:?|[x×]|\):) (Unexpected|Expected|Unterminated|Expression expected)\b/;
const THROWN =
  /^\s*(Uncaught )?[\w.]{0,80}(Error|Exception)( \[\w+\])?: |^\S* ?\[ERROR\] |: ERROR: |^\s*\[[A-Z_]+_(ERROR|EXPORT)\] |" is not exported by "/;
/** From dash, bash, BusyBox and `env`, and from an engine. */
const NO_COMMAND =
  /(?:sh|env): (?:(?:line )?\d+: )?[‘']?([\w./@+-]{1,100})[’']?: (?:(?:command )?not found|No such file or directory)$|exec: "([\w./@+-]{1,100})": executable file not found/;

/** Reads the cause of a failed build, release command or start from its masked output. It never guesses a file. */
export async function diagnose(text: string, places: Places, envNames: string[]): Promise<Diagnosis> {
  const lines = text
    .split('\n')
    .map((line) => line.slice(0, MAX_LINE).trimEnd())
    .filter(Boolean);
  // A compiler's first error is the one to fix. Of a program's errors, the last is the one that ended it.
  const compiled = lines.findIndex(
    (line) => TYPE_ERROR.test(line) || (SYNTAX_ERROR.test(line) && !/^\s*throw /.test(line)),
  );
  const errorAt =
    compiled >= 0
      ? compiled
      : lines.findLastIndex((line) => THROWN.test(line) && !/Build failed|Command failed/.test(line));
  const output = { lines, errorAt, envNames };

  if (OUT_OF_MEMORY.test(text))
    return { cause: 'out_of_memory', fix: 'Make it use less memory, or ask the operator for a higher limit.' };
  const module = await missingModule(output, places);
  if (module) return module;
  const command = lines
    .slice(Math.max(errorAt, 0))
    .map((line) => NO_COMMAND.exec(line)?.slice(1).find(Boolean))
    .findLast(Boolean);
  if (command) {
    const fix = `Add the package that provides \`${command}\` to the dependencies, or correct the command.`;
    return { cause: 'command_not_found', fix };
  }

  const place = errorAt < 0 ? undefined : placeOfError(output, places);
  const variable = compiled < 0 && (await missingVariable(output, places, place));
  if (variable) return variable;
  if (errorAt < 0) return {};

  const stated = lines[errorAt] ?? '';
  if (CROSS_DEVICE.test(stated)) return { cause: 'code_error', ...place, fix: CROSS_DEVICE_FIX };
  const cause = SYNTAX_ERROR.test(stated) ? 'syntax_error' : TYPE_ERROR.test(stated) ? 'type_error' : 'code_error';
  const what = { syntax_error: 'the syntax', type_error: 'the type error', code_error: 'the error' }[cause];
  return { cause, ...place, fix: `Correct ${what} ${place ? `at ${placeOf(place)}` : 'that the output shows'}.` };
}

/** Python lists frames before its message, innermost last. Node puts the place above it, and frames after it. */
function placeOfError({ lines, errorAt }: Output, places: Places) {
  const before = lines.slice(0, errorAt);
  const frames = before.filter((line) => /^\s+File "/.test(line));
  if (frames.length > 0) return places.in(frames).at(-1);
  const [stated = '', ...after] = lines.slice(errorAt, errorAt + 15);
  const above = places.in(before.slice(-3)).at(-1);
  return places.in([stated])[0] ?? above ?? places.in(after)[0];
}
