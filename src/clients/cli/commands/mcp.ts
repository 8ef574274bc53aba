import type { Command } from 'commander';
import { findLogin } from '../connection.js';
import { nodeTransport } from '../node-transport.js';

export function mcpCommand(program: Command): void {
  program
    .command('mcp')
    .description("serve an agent's tools over standard input and output")
    .action(async () => {
      const { serveOverStdio } = await import('../../mcp/stdio.js');
      const { uploadApp } = await import('../upload-app.js');
      // Looked up for each call, as agents often start before the server does.
      serveOverStdio(() => ({ ...findLogin(process.env), transport: nodeTransport }), uploadApp);
    });
}
