import { execa } from 'execa';
import { pino } from 'pino';
import { runtimeOf } from '../backup/existing.js';
import type { Config } from '../config/config.js';
import { newId } from '../database/ids.js';
import { type Finding, fail, ok, skip, warn } from './finding.js';

export async function checkRuntime(config: Config, installationId = newId('i')): Promise<Finding> {
  if (config.roles.every((role) => role === 'gateway')) return skip('A gateway runs no apps.');
  const warnings: string[] = [];
  const logger = pino({ level: 'warn' }, { write: (line) => warnings.push((JSON.parse(line) as { msg: string }).msg) });
  const runtime = await runtimeOf(config, installationId, logger);
  if (warnings.length > 0) return (runtime.name === 'process' ? warn : fail)(warnings.join(' '));

  const running = (await runtime.running.list()).filter((instance) => instance.running).length;
  if (runtime.name !== 'process') return ok(`${runtime.name} answers. Instances running: ${running}.`);
  for (const program of ['npm', 'tar']) {
    const { failed } = await execa(program, ['--version'], { reject: false });
    if (failed) return fail(`The process runtime needs ${program}. Install it, and put it on the server's PATH.`);
  }
  if ((await execa('sh', ['-c', 'command -v script'], { reject: false })).failed)
    return warn('`shiponce run` can give no terminal without the program `script`. Install util-linux or bsdutils.');
  return ok(`process, which isolates nothing and runs code for admin tokens only. Instances running: ${running}.`);
}
