import { existsSync, mkdtempSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';

/** Version 0.1.0, whose data, backups and clients must keep working. */
const COMMIT = 'd7bc5ef';
const ROOT = join(import.meta.dirname, '../..');

/** False where there is no git history, as in a shallow clone. */
export const hasReleased = !(await execa('git', ['cat-file', '-e', COMMIT], { cwd: ROOT, reject: false })).failed;

/**
 * The released version, built from git once for each test run, against today's node_modules. `program` is its
 * `shiponce` command, which `testServer` and `cliUser` take. `dist` holds its modules.
 */
export async function released(parent = process.env.SHIPONCE_TEST_BUILD) {
  const directory = join(parent, 'released');
  if (!existsSync(directory)) {
    const draft = mkdtempSync(`${directory}-`);
    await execa('git', ['archive', COMMIT, 'src', 'scripts', 'package.json', 'tsconfig.json'], {
      cwd: ROOT,
      buffer: false,
    }).pipe('tar', ['-x', '-C', draft]);
    const script = `await (await import('./scripts/transpile.mjs')).transpile('dist')`;
    await execa(process.execPath, ['--input-type=module', '--eval', script], { cwd: draft });
    try {
      renameSync(draft, directory);
    } catch (error) {
      // Another test file may have built it meanwhile.
      if (!existsSync(directory)) throw error;
    }
  }
  return { dist: join(directory, 'dist'), program: join(directory, 'dist/cli/main.js') };
}
