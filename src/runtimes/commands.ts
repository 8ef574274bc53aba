import { StringDecoder } from 'node:string_decoder';
import type { Command } from '../contract/release.js';
import { ShiponceError } from '../errors/error.js';
import type { Execution } from './runtime.js';

export type Output = NonNullable<Execution['output']>;

/** Where a command's bytes go: to `output` if there is one, and else as text to the log. */
export function outputOf({ output, log }: Pick<Execution, 'output' | 'log'>): Output {
  const decoders = { stdout: new StringDecoder(), stderr: new StringDecoder() };
  return output ?? ((stream, bytes) => log(decoders[stream].write(bytes)));
}

export function labelOf(command: Command): string {
  return command.label ?? command.argv.join(' ');
}

/** Whether a build or command of this name belongs to one of the claims, which are prefixes of names. */
export function isClaimed(claims: Set<string>, name: string): boolean {
  return name.split('-').some((_, index, parts) => claims.has(parts.slice(0, index + 1).join('-')));
}

/** `exit` is such as "exit code 1". */
export function buildFailed(command: Command, exit: string): ShiponceError {
  return new ShiponceError('build_failed', `The build step \`${labelOf(command)}\` failed with ${exit}.`);
}

export function releaseCommandFailed(command: Command, exit: string): ShiponceError {
  return new ShiponceError(
    'release_command_failed',
    `The release command \`${labelOf(command)}\` failed with ${exit}, so the new version was not started.`,
  );
}
