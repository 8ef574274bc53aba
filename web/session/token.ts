import { useSyncExternalStore } from 'react';

/** Kept in this origin's storage and sent as a header. A cookie would also reach apps on other ports of the host. */
const TOKEN = 'shiponce.token';
/** A link's token, until the user agrees to leave the present account for it. */
const OFFERED = 'shiponce.offered';

function store(storage: Storage, key: string, value: string | null) {
  if (value === null) storage.removeItem(key);
  else storage.setItem(key, value);
  // Browsers tell only the other tabs.
  dispatchEvent(new StorageEvent('storage'));
}

export const setToken = (token: string | null) => store(localStorage, TOKEN, token);
export const dropOffer = () => store(sessionStorage, OFFERED, null);

/** Any page can send the user to a sign-in link, so a link never replaces a token unasked. */
export function takeTokenFromLink() {
  const linked = new URLSearchParams(location.hash.slice(1).replaceAll('+', '%2B')).get('token');
  if (linked === null) return;
  location.replace('#/');
  const present = localStorage.getItem(TOKEN);
  if (!linked || linked === present) return;
  if (present) store(sessionStorage, OFFERED, linked);
  else setToken(linked);
}

function onStorage(notify: () => void) {
  addEventListener('storage', notify);
  return () => removeEventListener('storage', notify);
}

export const useToken = () => useSyncExternalStore(onStorage, () => localStorage.getItem(TOKEN));
export const useOfferedToken = () => useSyncExternalStore(onStorage, () => sessionStorage.getItem(OFFERED));
