import type { Logger } from 'pino';

interface Part {
  stop(): unknown;
}

/** What has been started, to be stopped in the reverse order. One that fails to stop does not keep the rest running. */
export class Parts implements Part {
  readonly #started: Part[] = [];
  readonly #logger: Logger;

  constructor(logger: Logger) {
    this.#logger = logger;
  }

  add<T extends Part>(part: T): T {
    this.#started.push(part);
    return part;
  }

  async stop(): Promise<void> {
    for (const part of this.#started.splice(0).reverse()) {
      try {
        await part.stop();
      } catch (error) {
        this.#logger.error({ err: error }, 'A part did not stop cleanly');
      }
    }
  }
}
