import { type Html, readHtml } from './html.js';

export interface Fetched {
  status: number;
  /** The content type. */
  type: string;
  location?: string;
  text(): Promise<string>;
}

/** Asks for a path with its query, without following redirects. Undefined: there is no way to know the answer. */
export type FetchPath = (path: string) => Promise<Fetched | undefined>;

export interface Asset {
  /** Encoded, and without its query. */
  path: string;
  kind: 'module' | 'script' | 'style';
  /** Set if a browser could not use it. Completes "It ...". */
  fault?: string;
}

export interface PageCheck {
  /** Why there is no page to look at. Completes "The home page ...". */
  fault?: string;
  assets: Asset[];
  /** Whether a visitor certainly gets nothing of use. */
  isBroken: boolean;
  /** Whether it is an empty frame for an app, with no script of its own to fill it. */
  lacksEntry: boolean;
  hasScripts: boolean;
}

const ORIGIN = 'http://site.invalid';
const MAX_REDIRECTS = 10;
const MAX_ASSETS = 100;
const LOOP = 'redirects without end';
/** Scripts that other hosts add for analytics and the like. Pages work without them. */
const FROM_THE_HOST = /^\/(_vercel|\.netlify|cdn-cgi)\//;
const SHOWS_SOMETHING = /^(img|svg|video|audio|iframe|frame|embed|object|input|textarea)$/;
/** As much as a "Loading…" that the app replaces. */
const MAX_PLACEHOLDER_LENGTH = 30;

/** Looks at a page as a browser would: the page itself, and the scripts and styles that it loads from its own origin. */
export async function checkPage(fetchPath: FetchPath, path: string): Promise<PageCheck> {
  const nothing = { assets: [], isBroken: false, lacksEntry: false, hasScripts: false };
  const page = await follow(fetchPath, new URL(path, ORIGIN));
  if (page === LOOP) return { ...nothing, fault: LOOP, isBroken: true };
  if (!page || page.status === 401 || page.status === 403) return nothing;
  if (page.status >= 400) return { ...nothing, fault: `answers ${page.status}` };
  if (!page.type.includes('html')) return nothing;

  const html = await readHtml(await page.text());
  const assets = await Promise.all(
    assetsOf(html, page.url).map(async ({ url, kind }) => ({
      path: url.pathname,
      kind,
      fault: faultOf(kind, await follow(fetchPath, url)),
    })),
  );

  const tags = html.elements.filter(({ name }) => name === 'script');
  const hasFrame = html.elements.some(
    ({ name, attributes }) => name === 'app-root' || /^(root|app|__next)$/.test(attributes.id ?? ''),
  );
  const isEmpty = hasFrame
    ? html.textLength <= MAX_PLACEHOLDER_LENGTH
    : html.textLength === 0 && !html.elements.some(({ name }) => SHOWS_SOMETHING.test(name));
  const scripts = assets.filter(({ kind }) => kind !== 'style');
  const modules = scripts.filter(({ kind }) => kind === 'module');
  const allFail = (list: Asset[]) => list.length > 0 && list.every(({ fault }) => fault);
  const mayFillIt = ({ attributes, text }: Html['elements'][number]) =>
    /^(module|text\/babel)$/.test(attributes.type ?? '') || /\b(document|import|mount|render)\b/.test(text);
  const fillsItself = tags.some((tag) => tag.attributes.type !== 'importmap' && tag.text.trim() && mayFillIt(tag));
  const hasInlineModule = tags.some(({ attributes, text }) => attributes.type === 'module' && text.trim());
  return {
    assets,
    isBroken: isEmpty && ((allFail(scripts) && !fillsItself) || (hasFrame && allFail(modules) && !hasInlineModule)),
    lacksEntry: hasFrame && html.textLength === 0 && scripts.length === 0 && !fillsItself,
    hasScripts: tags.length > 0,
  };
}

async function follow(fetchPath: FetchPath, start: URL): Promise<(Fetched & { url: URL }) | typeof LOOP | undefined> {
  let url: URL | undefined = start;
  for (let count = 0; count < MAX_REDIRECTS; count++) {
    const answer = await fetchPath(url.pathname + url.search);
    if (!answer?.location || answer.status < 300 || answer.status > 399) return answer && { ...answer, url };
    url = ownUrl(answer.location, url);
    if (!url) return undefined;
  }
  return LOOP;
}

function ownUrl(address: string, base: URL): URL | undefined {
  const url = URL.canParse(address, base.href) ? new URL(address, base) : undefined;
  return url?.origin === ORIGIN ? url : undefined;
}

function kindOfScript(attributes: Record<string, string>): Asset['kind'] | undefined {
  const type = attributes.type?.trim().toLowerCase() ?? '';
  if (type === 'module') return 'module';
  return /^$|(java|ecma)script$/.test(type) && !('nomodule' in attributes) ? 'script' : undefined;
}

function assetsOf({ elements }: Html, page: URL): { url: URL; kind: Asset['kind'] }[] {
  const written = elements.find(({ name, attributes }) => name === 'base' && attributes.href)?.attributes.href;
  const base = written ? ownUrl(written, page) : page;
  const assets = new Map<string, { url: URL; kind: Asset['kind'] }>();
  for (const { name, attributes } of elements) {
    const isStyle = name === 'link' && /^stylesheet$/i.test(attributes.rel?.trim() ?? '');
    const kind = isStyle ? 'style' : name === 'script' ? kindOfScript(attributes) : undefined;
    const address = (isStyle ? attributes.href : attributes.src)?.trim();
    const url = kind && address && base ? ownUrl(address, base) : undefined;
    if (kind && url && !FROM_THE_HOST.test(url.pathname)) assets.set(url.href, { url, kind });
  }
  return [...assets.values()].slice(0, MAX_ASSETS);
}

function faultOf(kind: Asset['kind'], answer: Fetched | typeof LOOP | undefined): string | undefined {
  if (answer === undefined || answer === LOOP) return answer;
  if (answer.status >= 400) return `answers ${answer.status}`;
  if (answer.type.includes('html')) return 'is missing, and a page is sent in its place';
  return kind === 'module' && !/(java|ecma)script/.test(answer.type) ? 'is not JavaScript' : undefined;
}
