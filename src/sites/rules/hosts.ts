import { parse as parseToml } from 'smol-toml';
import { z } from 'zod';
import { fromExpression, fromGlob, type HostPattern, rooted } from './host-patterns.js';

/** Another host's settings, in the syntax of `_redirects` and `_headers`. */
export interface Translated {
  redirects: string[];
  /** Blocks: a path, and then its headers. */
  headers: string[][];
  /** What has no equivalent here. */
  skipped: string[];
  /** Paths that the host hands to a function or a container. */
  toServer: string[];
}

const line = z
  .string()
  .max(4096)
  .regex(/^[^\r\n]*$/);
const word = z.string().max(2048).regex(/^\S+$/);
const list = z.array(z.unknown()).default([]);
const pairs = z.array(z.object({ key: word, value: line }));
const conditions = { has: z.array(z.unknown()).default([]), missing: z.array(z.unknown()).default([]) };

/** Collects the rules of one file. An entry that cannot be read costs only itself. */
function translation() {
  const result: Translated = { redirects: [], headers: [], skipped: [], toServer: [] };
  return {
    result,
    /** `translate` returns a reason to skip the entry. */
    each<T>(name: string, entries: unknown[], schema: z.ZodType<T>, translate: (entry: T) => string | undefined) {
      for (const [index, entry] of entries.entries()) {
        const { data, error } = schema.safeParse(entry);
        const reason = error ? `its ${error.issues[0]?.path.join('.') || 'form'} is not usable` : translate(data);
        if (reason) result.skipped.push(`entry ${index + 1} of ${name} (${reason})`);
      }
    },
    redirect(pattern: HostPattern, to: string, status: string): undefined {
      result.redirects.push(...pattern.paths.map((path) => `${path} ${pattern.target(to)} ${status}`));
    },
    /** On these hosts a later value replaces an earlier one. */
    replaceHeaders({ paths }: HostPattern, headers: z.infer<typeof pairs>): undefined {
      const lines = headers.flatMap(({ key, value }) => [
        ...(/^basic-auth$/i.test(key) ? [] : [`! ${key}`]),
        `${key}: ${value}`,
      ]);
      result.headers.push(...paths.map((path) => [path, ...lines]));
    },
    unsupported(settings: Record<string, unknown>, names: string[]) {
      result.skipped.push(...names.filter((name) => settings[name] !== undefined));
    },
  };
}

function netlify(text: string): Translated {
  const settings = z.looseObject({ redirects: list, headers: list }).parse(parseToml(text));
  const { result, each, unsupported } = translation();
  const redirect = z.object({
    from: word,
    to: word,
    status: z.coerce.number().default(301),
    force: z.boolean().default(false),
    query: z.record(word, word).default({}),
    conditions: z.record(z.string(), z.unknown()).default({}),
  });
  each('redirects', settings.redirects, redirect, ({ from, to, status, force, query, conditions }) => {
    if (Object.keys(conditions).length > 0) return `${from} has conditions`;
    const wanted = Object.entries(query).map(([name, value]) => `${name}=${value}`);
    result.redirects.push([rooted(from), ...wanted, rooted(to), `${status}${force ? '!' : ''}`].join(' '));
  });
  const values = z.record(word, z.union([z.string(), z.number(), z.boolean(), z.array(z.string())]));
  each('headers', settings.headers, z.object({ for: word, values }), (entry): undefined => {
    const lines = Object.entries(entry.values).map(([name, value]) => {
      const joined = [value].flat().join(/^basic-auth$/i.test(name) ? ' ' : ', ');
      return `${name}: ${joined
        .split(/[\r\n]+/)
        .map((part) => part.trim())
        .join(' ')
        .trim()}`;
    });
    result.headers.push([rooted(entry.for), ...lines]);
  });
  unsupported(settings, ['edge_functions', 'functions', 'plugins', 'context', 'images']);
  return result;
}

function vercel(text: string): Translated {
  const settings = z
    .looseObject({ redirects: list, rewrites: list, headers: list, routes: list })
    .parse(JSON.parse(text));
  const { result, each, redirect, replaceHeaders, unsupported } = translation();
  const source = z.object({ source: word, ...conditions });
  const withPattern =
    <T extends z.infer<typeof source>>(use: (pattern: HostPattern, entry: T) => undefined) =>
    (entry: T) => {
      if (entry.has.length + entry.missing.length > 0) return `${entry.source} has conditions`;
      const pattern = fromExpression(entry.source);
      return pattern ? use(pattern, entry) : `the pattern ${entry.source} is not supported`;
    };
  const moved = source.extend({
    destination: word,
    permanent: z.boolean().default(true),
    statusCode: z.number().optional(),
  });
  each(
    'redirects',
    settings.redirects,
    moved,
    withPattern((pattern, { destination, permanent, statusCode }) =>
      redirect(pattern, destination, `${statusCode ?? (permanent ? 308 : 307)}!`),
    ),
  );
  // Apps leave paths such as `/api` out of the rule that gives their page. Files come first here, which does as much.
  const forPages = word.transform((text) => text.replace(/^\/\(\(\?!.*\)\.\*\)$/, '/(.*)'));
  each(
    'rewrites',
    settings.rewrites,
    source.extend({ source: forPages, destination: word }),
    withPattern((pattern, { destination }) => redirect(pattern, destination, '200')),
  );
  each(
    'headers',
    settings.headers,
    source.extend({ headers: pairs }),
    withPattern((pattern, { headers }) => replaceHeaders(pattern, headers)),
  );

  const route = z.object({
    src: word.optional(),
    dest: word.optional(),
    status: z.number().default(200),
    headers: z.record(word, line).default({}),
    ...conditions,
  });
  each('routes', settings.routes, route, ({ src, dest, status, headers, has, missing }) => {
    if (src === undefined) return undefined;
    return withPattern((pattern) => {
      const all = Object.entries(headers).map(([key, value]) => ({ key, value }));
      const location = all.find(({ key }) => /^location$/i.test(key));
      if (location) return redirect(pattern, location.value, `${status === 200 ? 307 : status}!`);
      if (all.length > 0) replaceHeaders(pattern, all);
      if (status >= 400) redirect(pattern, dest ?? '/404.html', `${status}${pattern.paths[0] === '/*' ? '' : '!'}`);
      // The site is served from its own folder, so a route that only leads into that folder has nothing to add.
      else if (dest && !/\$\d$/.test(dest)) redirect(pattern, dest, '200');
    })({ source: src, has, missing });
  });
  unsupported(settings, ['functions', 'crons', 'trailingSlash', 'images']);
  return result;
}

function firebase(text: string, siteFolder: string): Translated {
  const site = z.looseObject({ public: z.string().optional(), redirects: list, rewrites: list, headers: list });
  const { hosting = [] } = z.object({ hosting: z.union([z.array(site), site]).optional() }).parse(JSON.parse(text));
  const sites = [hosting].flat();
  const settings = sites.find((each) => siteFolder && each.public?.includes(siteFolder)) ?? sites[0];
  const { result, each, redirect, replaceHeaders, unsupported } = translation();
  if (!settings) return result;
  if (sites.length > 1) result.skipped.push(`the sites other than ${settings.public ?? 'the first'}`);
  const source = z.object({ source: word.optional(), regex: word.optional() });
  const withPattern =
    <T extends z.infer<typeof source>>(use: (pattern: HostPattern, entry: T) => string | undefined) =>
    (entry: T) => {
      const pattern = entry.source ? fromGlob(entry.source) : fromExpression(entry.regex ?? '(');
      return pattern ? use(pattern, entry) : `the pattern ${entry.source ?? entry.regex} is not supported`;
    };
  each(
    'redirects',
    settings.redirects,
    source.extend({ destination: word, type: z.number().default(301) }),
    withPattern((pattern, { destination, type }) => redirect(pattern, destination, `${type}!`)),
  );
  const rewrite = source.extend({
    destination: word.optional(),
    function: z.unknown().optional(),
    run: z.unknown().optional(),
  });
  each(
    'rewrites',
    settings.rewrites,
    rewrite,
    withPattern((pattern, entry) => {
      if (entry.destination) return redirect(pattern, entry.destination, '200');
      if (!entry.function && !entry.run) return 'it has no destination';
      result.toServer.push(`${pattern.paths[0]} to ${JSON.stringify(entry.function ?? entry.run)}`);
    }),
  );
  each(
    'headers',
    settings.headers,
    source.extend({ headers: pairs }),
    withPattern((pattern, { headers }) => replaceHeaders(pattern, headers)),
  );
  unsupported(settings, ['i18n', 'trailingSlash']);
  return result;
}

/** By the name of the file. Each throws if the file as a whole cannot be read. */
export const HOSTS: Record<string, (text: string, siteFolder: string) => Translated> = {
  'netlify.toml': netlify,
  'vercel.json': vercel,
  'firebase.json': firebase,
};
