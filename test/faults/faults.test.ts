import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { folder } from '../support/folders.js';
import { hasPostgres } from '../support/postgres.js';
import { check } from './checker/check.js';
import { FORGERIES, forgeLagging } from './forgeries.js';
import { MUTANTS, mutate } from './mutants.js';

const TIMEOUT_MS = 600_000;

const runSuite = (...args) =>
  execa(process.execPath, ['--import', 'tsx', join(import.meta.dirname, 'run.ts'), ...args], {
    reject: false,
    all: true,
    timeout: TIMEOUT_MS,
    forceKillAfterDelay: 60_000,
  });

describe.skipIf(!hasPostgres)('a short run under every kind of fault', () => {
  const saved = {};
  beforeAll(async () => {
    saved.directory = mkdtempSync(join(tmpdir(), 'shiponce-history-'));
    saved.file = join(saved.directory, 'history.json');
    saved.run = await runSuite('--publishes=100', '--faults=6', '--projects=8', `--save=${saved.file}`);
  }, TIMEOUT_MS);
  afterAll(() => rmSync(saved.directory, { recursive: true }));
  const readHistory = () => JSON.parse(readFileSync(saved.file, 'utf8'));

  test('breaks no promise', () => {
    expect(saved.run.exitCode, saved.run.all).toBe(0);
    const history = readHistory();
    expect(new Set(history.faults.map(({ kind }) => kind)).size).toBe(6);
    const results = check(history);
    const unchecked = results.filter(
      ({ promise }) => !results.some((each) => each.promise === promise && each.checked),
    );
    expect(unchecked).toEqual([]);
  });

  test('has a forgery for every rule', () => {
    expect(Object.keys(FORGERIES)).toEqual(check(readHistory()).map(({ rule }) => rule));
  });

  test.each(Object.keys(FORGERIES))('forged, breaks the rule that %s', (name) => {
    const history = readHistory();
    FORGERIES[name](history);
    expect(check(history).find(({ rule }) => rule === name).violations).not.toEqual([]);
  });

  test.each([
    ['a', false, 0],
    ['a', true, 1],
    ['b', false, 1],
  ])(
    'older files from gateway a, with %s named and its health check passing: %s, are %i violations',
    (named, passed, count) => {
      const history = readHistory();
      forgeLagging({ named, passed })(history);
      expect(check(history).find(({ rule }) => rule.startsWith('visitors get nothing older')).violations).toHaveLength(
        count,
      );
    },
  );
});

// The run ends as soon as the checker has caught it, which takes a few dozen publishes.
test.skipIf(!hasPostgres).each(Object.keys(MUTANTS))(
  'the mutant %s is caught',
  { timeout: TIMEOUT_MS },
  async (name) => {
    const { exitCode, all } = await runSuite(`--mutant=${name}`, '--publishes=2000', '--faults=0', '--projects=8');
    expect(all).toMatch(new RegExp(`BROKEN +\\d+ checked +${MUTANTS[name].breaks}`));
    expect(exitCode).toBe(1);
  },
);

test('a mutation that no longer applies is an error', () => {
  const build = folder({ 'claim/lease.js': 'export class Lease {}' });
  expect(() => mutate(build, MUTANTS['no-fence'], folder())).toThrow('no longer applies');
});
