import type { Command } from 'commander';

export function serveCommand(program: Command): void {
  program
    .command('serve')
    .description('run the server, set up by SHIPONCE_* variables')
    .action(async () => {
      const { serve } = await import('../../../server/serve.js');
      await serve(process.env);
      // A connection to a database that has gone silent would otherwise keep a stopped server alive.
      process.exit(0);
    });
}
