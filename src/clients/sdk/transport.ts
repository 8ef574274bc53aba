export interface Outgoing {
  method: string;
  url: string;
  headers: Record<string, string>;
  body?: string | Uint8Array | Blob;
  signal: AbortSignal;
}

export interface Incoming {
  status: number;
  header(name: string): string | undefined;
  body: AsyncIterable<Uint8Array>;
}

/** Sends one request, with no retries and no redirects. Aborting the signal also ends the answer's body. */
export type Transport = (request: Outgoing) => Promise<Incoming>;

export const fetchTransport: Transport = async ({ url, body, ...init }) => {
  const response = await fetch(url, { ...init, body: body as BodyInit, redirect: 'manual', cache: 'no-store' });
  return { status: response.status, header: (name) => response.headers.get(name) ?? undefined, body: chunks(response) };
};

// Safari cannot iterate a ReadableStream.
async function* chunks(response: Response): AsyncGenerator<Uint8Array> {
  const reader = response.body?.getReader();
  for (let next = await reader?.read(); next && !next.done; next = await reader?.read()) yield next.value;
}
