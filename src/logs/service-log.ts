import type { Warning } from '../contract/warnings.js';
import type { ErrorCode } from '../errors/codes.js';
import { ShiponceError } from '../errors/error.js';
import { excerptOf } from './buffer.js';
import { LogFilter } from './filter.js';

const RECENT_CHARACTERS = 32 * 1024;
const EXPLAINED_BY_OUTPUT: ErrorCode[] = ['build_failed', 'build_timed_out', 'release_command_failed'];

export interface DeploymentLog {
  env: Record<string, string>;
  log(text: string): void;
  warn(warning: Warning): void;
}

/** Puts a service's name before each of these whole lines. */
export const tagged = (name: string, lines: string) => lines.replace(/^(?=[\s\S])/gm, `[${name}] `);

/**
 * One piece of work's share of a deployment's log. It passes on whole lines, so that work which runs side by side
 * does not garble them. Given the services that the work is for, it names them in each line, warning and error.
 */
export class ServiceLog {
  readonly #filter: LogFilter;
  #recent = '';

  constructor(
    private readonly deployment: DeploymentLog,
    private readonly services: string[],
  ) {
    this.#filter = new LogFilter(deployment.env);
  }

  readonly log = (text: string): void => this.#add(this.#filter.write(text));

  readonly warn = ({ code, message }: Warning): void => this.deployment.warn({ code, message: this.#named(message) });

  /**
   * Does the work. If it fails, the error names the services, and ends with the output where that explains it. Its
   * `extra` has more of the output.
   */
  async during<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work().finally(() => this.#add(this.#filter.end()));
    } catch (error) {
      if (!(error instanceof ShiponceError)) throw error;
      const output = EXPLAINED_BY_OUTPUT.includes(error.code) ? `\n\nLast output:\n${excerptOf(this.#recent)}` : '';
      throw new ShiponceError(error.code, this.#named(error.message) + output, {
        ...error.extra,
        service: this.services[0],
        output: this.#recent,
      });
    }
  }

  #add(lines: string): void {
    if (lines === '') return;
    this.#recent = (this.#recent + lines.slice(-RECENT_CHARACTERS)).slice(-RECENT_CHARACTERS);
    this.deployment.log(this.services.length > 0 ? tagged(this.services.join(', '), lines) : lines);
  }

  #named(message: string): string {
    const { length } = this.services;
    if (length === 0) return message;
    return `Service${length > 1 ? 's' : ''} ${this.services.map((name) => `"${name}"`).join(', ')}: ${message}`;
  }
}
