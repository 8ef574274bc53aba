import type { Problem } from '../../contract/problem.js';
import { ApiError } from './api-error.js';
import { watchdog } from './patience.js';
import type { Outgoing, Transport } from './transport.js';

/** The connection failed or fell silent. */
export class Dropped extends Error {
  /** The system's code, such as `ECONNREFUSED`. Browsers give none. */
  readonly code: string | undefined;

  constructor(error: unknown) {
    const outer = error as { message?: string; code?: unknown; cause?: { message?: string; code?: unknown } };
    const { message, code } = outer.cause ?? outer;
    super(message || String(code));
    this.code = typeof code === 'string' ? code : undefined;
  }
}

export interface HttpAnswer {
  status: number;
  header(name: string): string | undefined;
  /** The body as it arrives. Reading it to the end, or leaving early, frees the connection. */
  text: AsyncGenerator<string>;
}

/** One try of a request. It throws `Dropped` when the connection fails or is silent for `silenceMs`. */
export async function exchange(
  transport: Transport,
  request: Omit<Outgoing, 'signal'>,
  { signal, silenceMs }: { signal?: AbortSignal; silenceMs: number },
): Promise<HttpAnswer> {
  signal?.throwIfAborted();
  const dog = watchdog(silenceMs, signal);
  const failure = (error: unknown) =>
    signal?.aborted ? signal.reason : new Dropped(dog.signal.aborted ? dog.signal.reason : error);

  const { status, header, body } = await transport({ ...request, signal: dog.signal }).catch((error) => {
    dog.release();
    if (error?.name !== 'NotReadableError') throw failure(error);
    throw new ApiError('hash_mismatch', 'A file changed while it was being uploaded. Publish again.');
  });

  async function* text() {
    const decoder = new TextDecoder();
    let complete = false;
    try {
      for await (const chunk of body) {
        dog.rest();
        yield decoder.decode(chunk, { stream: true });
        dog.feed();
      }
      complete = true;
    } catch (error) {
      throw failure(error);
    } finally {
      dog.release();
      if (!complete) dog.abort();
    }
  }
  return { status, header, text: text() };
}

export async function wholeText(answer: HttpAnswer): Promise<string> {
  let text = '';
  for await (const piece of answer.text) text += piece;
  return text;
}

export function unexpected(url: string, status: number, what: string): ApiError {
  const message = `${url} answered ${status} ${what}. Check that this is the address of the Shiponce API, and any proxy before it.`;
  return new ApiError('unexpected_answer', message, status);
}

export async function parsedJson<T>(url: string, answer: HttpAnswer): Promise<T> {
  const text = await wholeText(answer);
  try {
    return answer.status === 204 ? (undefined as T) : JSON.parse(text);
  } catch {
    throw unexpected(url, answer.status, 'with something other than JSON');
  }
}

/** The error that an answer outside 2xx stands for. */
export async function refusal(url: string, answer: HttpAnswer): Promise<ApiError> {
  const problem = await parsedJson<Problem | null>(url, answer).catch((error) => {
    if (error instanceof ApiError) return null;
    throw error;
  });
  if (problem?.code && problem.detail) return new ApiError(problem.code, problem.detail, answer.status, problem);
  const location = answer.header('location');
  return unexpected(url, answer.status, location ? `with a redirect to ${location}` : 'with no problem document');
}
