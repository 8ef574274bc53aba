import type { IncomingHttpHeaders } from 'node:http';
import { type Asked, find, type OpenSite } from '../../sites/lookup.js';

/** The request headers that `wantsPage` goes by. */
export const PAGE_VARIES_BY = ['Accept', 'Sec-Fetch-Dest'];

const SHOWS_PAGES = /^(document|i?frame|embed|object)$/;

/**
 * Whether HTML can be what the visitor is after. Browsers say what a request is for. Programs such as curl and crawlers
 * accept anything, and get the page unless they ask for something else by name.
 */
export function wantsPage({ accept = '', 'sec-fetch-dest': destination }: IncomingHttpHeaders): boolean {
  if (/html/i.test(accept)) return true;
  if (destination !== undefined) return SHOWS_PAGES.test(String(destination));
  return !/json|^\s*(image\/|text\/(css|javascript|event-stream))/i.test(accept);
}

/** Whether a rule such as `/* /index.html 200` gives this page for whatever path is asked for. */
export async function isCatchAll(site: OpenSite, asked: Asked, page: string): Promise<boolean> {
  const below = await find(site, { ...asked, path: `${asked.path.replace(/\/$/, '')}/\0` });
  return below?.status === 200 && 'file' in below && below.file?.path === page;
}
