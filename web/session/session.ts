import { createContext, useContext } from 'react';
import type { Client, Whoami } from '../../src/clients/sdk/index.js';

/** Where the API is, and as whom the workspace speaks to it. */
export const connectionFor = (token: string) =>
  ({ url: new URL('.', location.href).href, token, via: 'workspace' }) as const;

interface Session {
  client: Client;
  connection: ReturnType<typeof connectionFor>;
  me: Whoami;
}

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session {
  const session = useContext(SessionContext);
  if (!session) throw new Error('This component belongs inside <Gate>.');
  return session;
}

/** Query options for what others may change while it is on screen. */
export const LIVE = { refetchInterval: 2500 };
