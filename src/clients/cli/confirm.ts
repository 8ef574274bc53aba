import { plain } from '../../logs/plain-text.js';
import { CliError } from './cli-error.js';

export const canAsk = () => Boolean(process.stdin.isTTY && process.stderr.isTTY);

/** Returns only if the user agrees. With nobody to ask, it names the flag that stands for the answer. */
export async function confirm(question: string, flag: string): Promise<void> {
  if (!canAsk()) throw new CliError('not_confirmed', `${question} Nothing was changed. To agree, add ${flag}.`);
  const prompts = await import('@clack/prompts');
  const agreed = await prompts.confirm({ message: plain(question), initialValue: false, output: process.stderr });
  if (agreed !== true) throw new CliError('not_confirmed', 'Nothing was changed.');
}

/** A secret, typed unseen or piped in, so that it stays out of the shell's history. */
export async function readSecret(what: string): Promise<string> {
  if (!canAsk()) {
    const { text } = await import('node:stream/consumers');
    return (await text(process.stdin)).replace(/\r?\n$/, '');
  }
  const { password } = await import('@clack/prompts');
  const value = await password({ message: what, output: process.stderr });
  if (typeof value === 'symbol') throw new CliError('stopped', 'Nothing was changed.');
  return value;
}
