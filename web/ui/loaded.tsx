import type { ReactNode } from 'react';
import { ErrorNotice } from './notice.js';

interface LoadedProps<Data> {
  query: { data: Data | undefined; error: Error | null };
  children(data: Data): ReactNode;
}

/** Keeps showing the last data through a failed refresh. */
export function Loaded<Data>({ query, children }: LoadedProps<Data>) {
  if (query.data !== undefined) return children(query.data);
  return query.error ? <ErrorNotice error={query.error} /> : <p className="loading">Loading…</p>;
}
