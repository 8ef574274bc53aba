import { execa } from 'execa';
import { folder } from './folders.js';
import { bin } from './server-process.js';

/** The environment of a user who has never run Shiponce, with these variables. */
export const userEnv = (variables = {}) => ({ PATH: process.env.PATH, HOME: folder(), ...variables });

/** A function that runs the real `shiponce` as one such user. Its result never rejects. */
export function cliUser(variables = {}, program = bin) {
  const env = userEnv(variables);
  const run = (args, options = {}) =>
    execa(process.execPath, [program, ...args], {
      cwd: env.HOME,
      reject: false,
      ...options,
      extendEnv: false,
      env: { ...env, ...options.env },
    });
  const json = async (args, options = {}) => JSON.parse((await run([...args, '--json'], options)).stdout);
  return Object.assign(run, { json, env });
}

/** What a running command has written to a stream so far. */
export function heard(stream) {
  let text = '';
  stream.on('data', (data) => {
    text += data;
  });
  return () => text;
}
