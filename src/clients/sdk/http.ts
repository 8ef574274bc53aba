import { ApiError } from './api-error.js';
import { Dropped, exchange, type HttpAnswer, parsedJson, refusal, wholeText } from './exchange.js';
import { backoff, pause } from './patience.js';
import { fetchTransport, type Transport } from './transport.js';

export interface HttpOptions {
  /** The API's address, such as `https://ship.example.com`. */
  url: string;
  token: string;
  /** Recorded on each deployment as where it was started from. */
  via?: 'cli' | 'agent' | 'workspace' | 'api';
  /** How long a request is repeated while the server is away or busy. Default: 120. */
  retrySeconds?: number;
  /** The silence after which a connection counts as lost. The server speaks every 15 s. Default: 40. */
  stallSeconds?: number;
  /** Default: the global `fetch`. */
  transport?: Transport;
}

export interface RequestOptions {
  query?: Record<string, string | number | boolean | undefined>;
  headers?: Record<string, string>;
  json?: unknown;
  /** Raw bytes; name their `content-type` in `headers`. */
  body?: string | Uint8Array | Blob;
  signal?: AbortSignal;
  /** Whether sending it twice does no harm. Default: every method but POST. */
  repeatable?: boolean;
  /** How much longer than usual the server may stay silent. */
  waitSeconds?: number;
  /** Called before each further try. */
  onRetry?(reason: string): void;
}

const NEVER_CONNECTED =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|EADDRNOTAVAIL|\w*CONNECT_TIMEOUT)$/;
const CUT_OFF = /^(ECONNRESET|EPIPE|UND_ERR_SOCKET)$/;
const FIRST_CONTACT_MS = 500;
const SLOWEST_UPLOAD_BYTES_PER_MS = 16;

/** Requests to one server with one token. A refusal is thrown as `ApiError`; what is safe to repeat is repeated. */
export class Http {
  readonly url: string;
  readonly #options: HttpOptions;
  /** A server that was there is waited for, as it may be restarting. One that never was is reported at once. */
  #wasThere = false;

  constructor(options: HttpOptions) {
    if (!/^https?:\/\/[^\s/?#@]+(\/[^\s?#]*)?$/i.test(options.url) || !URL.canParse(options.url)) {
      const message = `"${options.url}" is not a server address. Give one such as https://ship.example.com.`;
      throw new ApiError('invalid_options', message);
    }
    if (!/^[ -~]*$/.test(options.token)) {
      throw new ApiError('invalid_options', 'The token holds a character that no token has. Copy it again.');
    }
    this.url = options.url.replace(/\/+$/, '');
    this.#options = options;
  }

  json<T>(method: string, path: string, options: RequestOptions = {}): Promise<T> {
    return this.#request(method, path, options, (answer) => parsedJson<T>(this.url, answer));
  }

  text(path: string, options: RequestOptions = {}, method = 'GET'): Promise<string> {
    return this.#request(method, path, options, wholeText);
  }

  /** The text of a long answer as it arrives. Opening it is retried; a later break is thrown as `Dropped`. */
  async *stream(path: string, options: RequestOptions = {}, method = 'GET'): AsyncGenerator<string> {
    yield* await this.#request(method, path, options, async (answer) => answer.text);
  }

  async #request<T>(method: string, path: string, options: RequestOptions, read: (answer: HttpAnswer) => Promise<T>) {
    const repeatable = options.repeatable ?? method !== 'POST';
    const began = Date.now();
    let failingSince: number | undefined;
    for (let attempt = 0; ; attempt++) {
      let failure: ApiError;
      let wait = backoff(attempt);
      try {
        const answer = await this.#send(method, path, options);
        this.#wasThere = true;
        if (answer.status >= 200 && answer.status < 300) return await read(answer);
        failure = await refusal(this.url, answer);
        const away = [502, 503, 504].includes(answer.status);
        if (answer.status !== 429 && !(away && repeatable)) throw failure;
        wait += (Number(answer.header('retry-after')) || 0) * 1000;
      } catch (error) {
        if (!(error instanceof Dropped)) throw error;
        const unsent = NEVER_CONNECTED.test(error.code ?? '');
        if (CUT_OFF.test(error.code ?? '')) this.#wasThere = true;
        failure = this.#unreachable(error, unsent || method === 'GET');
        if (!repeatable && !unsent) throw failure;
      }
      failingSince ??= this.#wasThere ? Date.now() : began;
      const patience = this.#wasThere ? (this.#options.retrySeconds ?? 120) * 1000 : FIRST_CONTACT_MS;
      if (Date.now() + wait - failingSince > patience) throw failure;
      options.onRetry?.(failure.message);
      await pause(wait, options.signal);
    }
  }

  #send(method: string, path: string, options: RequestOptions): Promise<HttpAnswer> {
    const { token, via, transport = fetchTransport, stallSeconds = 40 } = this.#options;
    const query = Object.entries(options.query ?? {})
      .flatMap(([name, value]) => (value === undefined ? [] : `${name}=${encodeURIComponent(value)}`))
      .join('&');
    const body = options.json === undefined ? options.body : JSON.stringify(options.json);
    const headers = {
      authorization: `Bearer ${token}`,
      ...(via && { 'shiponce-client': via }),
      ...(options.json !== undefined && { 'content-type': 'application/json' }),
      ...options.headers,
    };
    const size = body === undefined ? 0 : typeof body === 'string' || 'length' in body ? body.length : body.size;
    const silenceMs = (stallSeconds + (options.waitSeconds ?? 0)) * 1000 + size / SLOWEST_UPLOAD_BYTES_PER_MS;
    const url = this.url + path + (query && `?${query}`);
    return exchange(transport, { method, url, headers, body }, { signal: options.signal, silenceMs });
  }

  #unreachable(error: Dropped, harmless: boolean): ApiError {
    const next = harmless
      ? 'Check the address, and that `shiponce serve` is running there.'
      : 'The request may have been carried out: check that before repeating it.';
    return new ApiError('unreachable', `No answer from Shiponce at ${this.url} (${error.message}). ${next}`);
  }
}
