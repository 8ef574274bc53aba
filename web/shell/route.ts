import { useSyncExternalStore } from 'react';

/** The address of a page of the workspace. Opening an address never changes anything on the server. */
export const pathTo = (...segments: string[]) => `#/${segments.map(encodeURIComponent).join('/')}`;

export const goTo = (...segments: string[]) => location.assign(pathTo(...segments));

function onHashChange(notify: () => void) {
  addEventListener('hashchange', notify);
  return () => removeEventListener('hashchange', notify);
}

export function useRoute(): string[] {
  const hash = useSyncExternalStore(onHashChange, () => location.hash);
  try {
    return hash.startsWith('#/') ? hash.slice(2).split('/').filter(Boolean).map(decodeURIComponent) : [];
  } catch {
    return [hash];
  }
}
