import { type Command, Option } from 'commander';
import { report, withJson } from '../action.js';

export function planCommand(program: Command): void {
  withJson(program.command('plan'))
    .description('print what would be built and run, with no server')
    .argument('[dir]', "the app's folder", '.')
    .addOption(
      new Option('--runtime <name>', 'plan for this runtime').choices(['docker', 'process', 'swarm']).default('docker'),
    )
    .option('--dockerfile [file]', "write it as a Dockerfile in the app's folder, or with - to standard output")
    .option('--service <name>', 'the service to write, if there are several')
    .action(async (dir: string, options) => {
      const { showPlan } = await import('../show-plan.js');
      report(await showPlan(dir, options), options.json);
    });
}
