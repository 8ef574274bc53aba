// The fault suite: see docs/faults.md. Exits 1 if a promise was broken.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { InvalidArgumentError, Option, program } from 'commander';
import { MUTANTS, mutate } from './mutants.js';

function whole(text) {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

const options = program
  .name('npm run test:faults --')
  .option('--seed <n>', 'decides the actions and the faults', whole, 1)
  .option('--publishes <n>', 'accepted publishes to reach', whole, 300)
  .option('--faults <n>', 'faults to spread over them', whole, 6)
  .option('--projects <n>', 'projects, each with a client of its own', (text) => Math.max(whole(text), 2), 24)
  .option('--minutes <n>', 'wind up after this long, even with fewer publishes', whole)
  .option('--swarm', 'run apps on the Swarm of test/support/with-engines, and stop a node too')
  .addOption(
    new Option('--mutant <name>', 'break a copy of the build, and run until that shows').choices(Object.keys(MUTANTS)),
  )
  .option('--save <file>', 'write the history there, as is done in any case after a violation')
  .option('--check <file>', 'check a saved history, and run nothing')
  .parse()
  .opts();

const directory = mkdtempSync(join(tmpdir(), 'shiponce-faults-'));
const deferred = [() => rmSync(directory, { recursive: true, force: true, maxRetries: 3 })];
const stopping = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => stopping.abort());

try {
  const mutant = MUTANTS[options.mutant];
  const build = process.env.SHIPONCE_TEST_BUILD ?? join(import.meta.dirname, '../../dist');
  // The modules below read this when they load.
  if (mutant) process.env.SHIPONCE_TEST_BUILD = mutate(build, mutant, directory);
  const { runTrial } = await import('./trial.js');
  const { check, isBroken } = await import('./checker/check.js');
  const { report } = await import('./checker/report.js');

  // A mutant's run is cut short, so only its own rule, which holds for any part of a history, is judged.
  const judge = (history) => check(history).filter(({ rule }) => !mutant || rule === mutant.breaks);

  function watch({ read, done }) {
    const showProgress = () => console.error(`${done().publishes} publishes, ${done().faults} faults`);
    const stopIfCaught = () =>
      read().then(
        (history) => isBroken(judge(history)) && stopping.abort(),
        () => {},
      );
    const timer = mutant ? setInterval(stopIfCaught, 1000) : setInterval(showProgress, 30_000);
    return () => clearInterval(timer);
  }

  const history = options.check
    ? JSON.parse(readFileSync(options.check, 'utf8'))
    : await runTrial({ ...options, directory, watch, signal: stopping.signal, defer: (stop) => deferred.push(stop) });
  if (stopping.signal.aborted && !mutant) throw new Error('The run was interrupted, so it is not judged.');
  if (options.save) writeFileSync(options.save, JSON.stringify(history));
  const results = judge(history);
  console.log(report(history, results));
  process.exitCode = isBroken(results) ? 1 : 0;
  if (isBroken(results) && !mutant && !options.check && !options.save) {
    writeFileSync(`${directory}.json`, JSON.stringify(history));
    console.log(`The history is in ${directory}.json`);
  }
} catch (error) {
  console.error(error);
  process.exitCode = 2;
} finally {
  stopping.abort();
  for (const stop of deferred.toReversed()) await stop();
}
