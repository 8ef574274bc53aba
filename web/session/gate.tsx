import { QueryCache, QueryClient, QueryClientProvider, useQuery } from '@tanstack/react-query';
import { type ReactNode, useMemo, useState } from 'react';
import { createBrowserClient } from '../../src/clients/react/index.js';
import { ApiError } from '../../src/clients/sdk/index.js';
import { connectionFor, SessionContext } from './session.js';
import { SignIn, SwitchAccount } from './sign-in.js';
import { useOfferedToken, useToken } from './token.js';

const isRejection = (error: unknown) =>
  error instanceof ApiError && (error.status === 401 || error.status === 403 || error.code === 'invalid_options');

/** Shows its children to a token that the server accepts, and the sign-in page to anyone else. */
export function Gate({ children }: { children: ReactNode }) {
  const token = useToken();
  const offered = useOfferedToken();
  return (
    <Cached key={token}>
      {offered && <SwitchAccount offered={offered} />}
      {!offered && (token ? <SignedIn token={token}>{children}</SignedIn> : <SignIn />)}
    </Cached>
  );
}

/** Each token has its own cache, so that nothing of one account shows in the next. */
function Cached({ children }: { children: ReactNode }) {
  const [queries] = useState(() => {
    const queryCache = new QueryCache({
      onError(error, query) {
        if (isRejection(error) && query.queryKey[0] !== 'whoami')
          void client.invalidateQueries({ queryKey: ['whoami'] });
      },
    });
    // The SDK retries. A server on this machine answers with no network at all.
    const defaultOptions = { queries: { retry: false, networkMode: 'always' } } as const;
    const client: QueryClient = new QueryClient({ queryCache, defaultOptions });
    return client;
  });
  return <QueryClientProvider client={queries}>{children}</QueryClientProvider>;
}

function SignedIn({ token, children }: { token: string; children: ReactNode }) {
  const connect = useMemo(() => {
    const connection = connectionFor(token);
    let client: ReturnType<typeof createBrowserClient> | undefined;
    return async () => {
      client ??= createBrowserClient(connection);
      return { client, connection, me: await client.whoami() };
    };
  }, [token]);
  const session = useQuery({
    queryKey: ['whoami'],
    queryFn: connect,
    retry: (_tries, error) => !isRejection(error),
    retryDelay: 2000,
  });

  if (isRejection(session.error)) return <SignIn reason={session.error?.message} />;
  if (!session.data) return <p className="loading">{session.failureReason?.message ?? 'Loading…'}</p>;
  return <SessionContext value={session.data}>{children}</SessionContext>;
}
