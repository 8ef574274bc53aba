// Runs every suite that this machine has the programs for. With --no-skips, a suite that cannot run is a failure.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';

const ENGINE_PROGRAMS = ['dockerd', 'docker-registry', 'busybox', 'ip', 'iptables', 'nsenter'];

const noSkips = process.argv.includes('--no-skips');
const filters = process.argv.slice(2).filter((argument) => argument !== '--no-skips');
const reports = mkdtempSync(join(tmpdir(), 'shiponce-reports-'));
const total = { passed: 0, failed: 0, skipped: 0 };

async function vitest(name, wrapper = []) {
  const report = join(reports, `${name}.json`);
  const [program, ...args] = [
    ...wrapper,
    'vitest',
    'run',
    '--reporter=default',
    '--reporter=json',
    `--outputFile=${report}`,
    ...filters,
  ];
  const { exitCode } = await execa(program, args, { preferLocal: true, stdio: 'inherit', reject: false });
  const { numPassedTests, numFailedTests, numTotalTests } = JSON.parse(readFileSync(report, 'utf8'));
  total.passed += numPassedTests;
  total.failed += Math.max(numFailedTests, exitCode === 0 ? 0 : 1);
  total.skipped += numTotalTests - numPassedTests - numFailedTests;
}

async function canRunEngines() {
  if (process.platform !== 'linux' || process.getuid() !== 0) return false;
  const found = await Promise.all(ENGINE_PROGRAMS.map((program) => execa('which', [program], { reject: false })));
  return found.every(({ exitCode }) => exitCode === 0);
}

const wantsEngines = filters.length === 0 || filters.some((filter) => filter.startsWith('test/engine'));
if (filters.length === 0 || !wantsEngines) await vitest('quick');
if (wantsEngines && (await canRunEngines())) {
  await vitest('engine', ['test/support/with-engines', '--swarm']);
} else if (wantsEngines) {
  console.log(`Skipped test/engine, which needs root on Linux and ${ENGINE_PROGRAMS.join(', ')}.`);
  total.skipped++;
}

rmSync(reports, { recursive: true });
console.log(`\n${total.passed} passed, ${total.failed} failed, ${total.skipped} skipped`);
if (noSkips && total.skipped > 0) console.error('A skipped test counts as a failure here.');
process.exitCode = total.failed > 0 || (noSkips && total.skipped > 0) ? 1 : 0;
