#!/usr/bin/env node
import { CommanderError } from 'commander';
import { messageOf } from '../../errors/error.js';
import { printJson, warn } from './output.js';
import { createProgram } from './program.js';

// `shiponce list | head` closes the pipe early, which is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

try {
  await createProgram().parseAsync();
} catch (error) {
  const usage = error instanceof CommanderError;
  const { code = 'internal_error', problem, extra } = error as { code?: string; problem?: object; extra?: object };
  const message = messageOf(error);
  process.exitCode = usage ? error.exitCode : code === 'stopped' ? 130 : 1;
  if (!usage) warn(message);
  if (process.exitCode !== 0 && process.argv.includes('--json')) {
    const { suggestion, deploymentId } = { ...problem, ...extra } as { suggestion?: string; deploymentId?: string };
    printJson({ error: { code: usage ? 'invalid_usage' : code, message, suggestion, deploymentId } });
  }
}
