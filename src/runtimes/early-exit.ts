import { ShiponceError } from '../errors/error.js';
import type { Service } from '../releases/service.js';
import { listens } from './peers.js';

const MISSING_MODULE = /MODULE_NOT_FOUND|Cannot find (module|package) |ModuleNotFoundError|No module named /;

interface Ending {
  exit: string;
  /** Its last lines. They are unmasked, so no error quotes them. */
  output: string;
  /** The `HOST:PORT` that it was given. */
  told?: string;
}

/** The error for an instance that ended before it was ready, with advice that fits how it ended. */
export function endedEarly(service: Service, ending: Ending): ShiponceError {
  const [, taken, takenPort] = /EADDRINUSE.* ([\d.:a-f[\]]*:(\d+))/.exec(ending.output) ?? [];
  const cause = listens(service)
    ? `The app ended (${ending.exit}) before it answered.`
    : `The worker ended (${ending.exit}) as soon as it started.`;
  const elsewhere = listens(service) && ending.told && taken && !ending.told.endsWith(`:${takenPort}`);
  const advice = elsewhere
    ? `It tried to listen on ${taken}, which another program holds. It was told to listen on ${ending.told}: use process.env.PORT.`
    : adviceFor(service, ending);
  return new ShiponceError('start_failed', `${cause} ${advice}`, { takenPort });
}

function adviceFor({ type }: Service, { exit, output }: Ending): string {
  if (exit === 'exit code 127')
    return 'Its command was not found. Correct the start command, or add the package that provides it to the dependencies.';
  if (exit === 'exit code 126')
    return 'Its command could not be run. Make the file executable, or start it through its interpreter.';
  if (MISSING_MODULE.test(output))
    return 'A module or file that it loads is missing. Add the package to the dependencies, or check the path and that the build writes it.';
  if (exit !== 'exit code 0') return 'Fix the error that its output shows.';
  if (type === 'web') return 'It must keep running and listen on process.env.PORT.';
  return type === 'private'
    ? 'It must keep running in the foreground.'
    : 'A worker must keep running. For work that ends, give the service a "schedule".';
}
