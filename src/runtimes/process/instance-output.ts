import { createReadStream } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { setTimeout as delay } from 'node:timers/promises';
import { ifAbsent } from '../../errors/if-absent.js';
import { namesIn } from './folders.js';

const NEWLINE = 10;

/** Reads the numbered log files that the supervisor writes: the last lines, then more while `goesOn` says so. */
export async function* readLogFiles(
  folder: string,
  lines: number,
  goesOn?: () => Promise<boolean>,
): AsyncIterable<string> {
  const fileOf = (number: number) => join(folder, `log.${number}`);
  const decoder = new StringDecoder('utf8');
  const numbers = await logNumbers(folder);
  const contents: Buffer[] = [];
  for (const number of numbers) contents.push((await readFile(fileOf(number)).catch(ifAbsent)) ?? Buffer.alloc(0));
  const tail = decoder.write(lastLines(Buffer.concat(contents), lines));
  if (tail) yield tail;

  let current = numbers.at(-1) ?? 0;
  let offset = contents.at(-1)?.length ?? 0;
  for (let more = Boolean(goesOn); more; ) {
    more = (await goesOn?.()) ?? false;
    const later = (await logNumbers(folder)).filter((number) => number > current);
    for (const number of [current, ...later]) {
      if (number !== current) [current, offset] = [number, 0];
      try {
        for await (const chunk of createReadStream(fileOf(number), { start: offset })) {
          offset += chunk.length;
          yield decoder.write(chunk);
        }
      } catch (error) {
        ifAbsent(error as NodeJS.ErrnoException);
      }
    }
    if (more) await delay(100);
  }
}

async function logNumbers(folder: string): Promise<number[]> {
  const names = (await namesIn(folder)).filter((name) => name.startsWith('log.'));
  return names.map((name) => Number(name.slice('log.'.length))).sort((a, b) => a - b);
}

function lastLines(text: Buffer, lines: number): Buffer {
  let start = text.length;
  for (let count = 0; count < lines && start > 0; count++) {
    start = start > 1 ? text.lastIndexOf(NEWLINE, start - 2) + 1 : 0;
  }
  return text.subarray(start);
}
