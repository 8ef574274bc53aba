import type { Command } from 'commander';

export function operationCommands(_program: Command): void {}
