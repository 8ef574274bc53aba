import type { Visit } from './visit.js';

const RETRY = ['retry-after', '5'];

const PAGES = {
  badRequest: [400, 'This request is not valid', 'Check the address and try again.'],
  signIn: [401, 'This page needs a password', 'Reload to try again.', ['www-authenticate', 'Basic realm="Site"']],
  needsHttps: [
    403,
    'This page needs a password, and this preview has no HTTPS',
    'To see it here, ask the operator to supply a wildcard certificate.',
  ],
  noApp: [404, 'Nothing is published here', 'Check the address. If it is yours, publish the project to put it online.'],
  noPage: [404, 'Page not found', 'This site has no page at this address.'],
  readOnly: [405, 'This site only serves files', 'It takes GET and HEAD requests.', ['allow', 'GET, HEAD']],
  changed: [412, 'This file has changed', 'Download it again from the start.'],
  tooLong: [414, 'This address is too long', 'Check the address and try again.'],
  unknownCoding: [501, 'This request cannot be read', 'Send it with no transfer coding other than chunked.'],
  noAnswer: [502, 'This app did not answer', 'Try again in a moment. If it is yours, its logs may say why.'],
  unreadable: [503, 'This site cannot be read right now', 'Try again in a moment.', RETRY],
  cutOff: [503, 'This gateway is cut off from its database', 'It serves the routes that it last read.', RETRY],
  starting: [503, 'This app is still starting', 'Try again in a moment.', RETRY],
  crowded: [503, 'Too many requests are waiting for this app', 'Try again in a moment.', RETRY],
  crashing: [503, 'This app keeps crashing', 'It will be started again. If it is yours, its logs say why.', RETRY],
  tooSlow: [504, 'This app took too long to answer', 'Try again in a moment.'],
} satisfies Record<string, Page>;

type Page = [status: number, title: string, advice: string, headers?: string[]];
export type PageName = keyof typeof PAGES;

const STYLE =
  ':root{color-scheme:light dark}body{font:1rem/1.5 system-ui,sans-serif;max-width:32rem;margin:20vh auto 0;padding:0 1.5rem}h1{font-size:1.4rem}small{opacity:.7}';

/** Answers with one of the gateway's own pages. They repeat nothing from the request. */
export function sendPage(visit: Visit, name: PageName, withStatus?: number): void {
  if (visit.gone) return;
  if (visit.response.headersSent) {
    visit.breakOff();
    return;
  }
  const [usual, title, advice, headers = []]: Page = PAGES[name];
  const status = withStatus ?? usual;
  const body = Buffer.from(
    `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>${title}</title><style>${STYLE}</style><main><h1>${title}</h1><p>${advice}</p><small>Error ${status}</small></main></html>\n`,
  );
  const described = ['content-type', 'text/html; charset=utf-8', 'content-length', String(body.length)];
  visit.answer(status, [...described, 'cache-control', 'no-store', ...headers], body);
}

export function sendRedirect(visit: Visit, status: number, location: string): void {
  // Browsers keep a 301 for good unless told otherwise, and the next publish may change it.
  visit.answer(status, ['location', location, 'cache-control', 'no-cache', 'content-length', '0']);
}
