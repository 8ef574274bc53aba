import type { Config } from '../../config/config.js';
import { INSTALLATION_LABEL } from './names.js';
import type { Progress } from './streams.js';

/** The engine wraps each write to standard error in these, which would keep a secret cut in two from being masked. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is removed
const STDERR_COLOUR = /\u001b\[(?:91|0)m/g;
const BOOKKEEPING =
  /^( ---> (Running in |Removed intermediate container )?|Removing intermediate container |Successfully built )[\da-f]{12}\n$|^Successfully tagged /;

/** The classic builder's steps and their output, without its ids and the label that Shiponce added. */
export function classicLog(log: (text: string) => void): (event: Progress) => void {
  let inOwnStep = false;
  return ({ stream, status, id }) => {
    if (status?.startsWith('Pulling from')) log(`${status}:${id}\n`);
    if (!stream) return;
    const step = /^Step \d+\/\d+ : (.*)$/.exec(stream)?.[1];
    if (step) inOwnStep = step.startsWith(`LABEL ${INSTALLATION_LABEL}=`);
    if (!inOwnStep && !BOOKKEEPING.test(stream)) log(step ? `> ${step}` : stream.replace(STDERR_COLOUR, ''));
  };
}

/** The engine's reason for a failed build, with the next step where one is known. */
export function withAdvice(reason: string, { buildMemoryMb }: Config): string {
  const advice: [RegExp, string][] = [
    [/code: 137/, `The step was killed, most likely at the memory limit of ${buildMemoryMb} MB.`],
    [
      /docker\/dockerfile/,
      'The image in the `# syntax=` line could not be pulled. Remove that line, or let the Docker engine reach its registry.',
    ],
    [
      /\/v2\/|pull access denied|manifest (for|unknown)/,
      'An image could not be pulled. Check the names after FROM, and that the Docker engine can reach their registry.',
    ],
    [/unknown (flag|instruction)/i, "Check its spelling. If it is newer syntax than this engine's, upgrade Docker."],
  ];
  return [reason, advice.find(([sign]) => sign.test(reason))?.[1]].filter(Boolean).join('\n');
}
