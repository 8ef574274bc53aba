/** Another host's pattern, as the paths of our own rules that together match the same. */
export interface HostPattern {
  paths: string[];
  /** Rewrites a destination's placeholders to ours. */
  target(destination: string): string;
}

const MAX_PATHS = 40;
const CHOICE = /[@?]?\(([\w|.-]+)\)|\{([\w,.-]+)\}/;

export const rooted = (path: string) => (/^(\/|https?:\/\/)/i.test(path) ? path : `/${path}`);

/** Vercel's patterns and the simplest regular expressions: `/blog/:slug`, `/docs/:path*`, `/(.*)`, `/(.*).(js|css)`. */
export function fromExpression(source: string): HostPattern | undefined {
  const groups: (string | undefined)[] = [];
  let restName: string | undefined;
  const path = rooted(source.replace(/^\^|\$$/g, '').replace(/\\([./-])/g, '$1')).replace(
    /:(\w+)(?:[*+]|\(\.[*+]\))|\(\.[*+]\)|\.\*|\(\[\^\/\]\+\)|:\w+\??|\([\w|.-]+\)/g,
    (part, name?: string) => {
      if (/^:\w+\??$/.test(part)) return part;
      if (part.includes('^')) return `:group${groups.push(`:group${groups.length + 1}`)}`;
      if (!/[*+]/.test(part)) {
        groups.push(undefined);
        return part;
      }
      restName = name;
      groups.push(':splat');
      return '*';
    },
  );
  const pattern = patternOf(path, restName);
  return (
    pattern && {
      paths: pattern.paths,
      target: (to) => pattern.target(to.replace(/[$:](\d)(?!\d)/g, (whole, number) => groups[number - 1] ?? whole)),
    }
  );
}

/** Firebase's patterns: `**`, `/blog/:post*`, `/app{,/**}`, and any file that ends in `.@(js|css)`. */
export function fromGlob(source: string): HostPattern | undefined {
  const restName = /:(\w+)\*/.exec(source)?.[1];
  const path = rooted(source)
    .replace('{,/**}', '/**')
    .replace(/:\w+\*|\*\*\/\*|\*\*/g, '*');
  return patternOf(path, restName);
}

function patternOf(path: string, restName: string | undefined): HostPattern | undefined {
  const paths: string[] = [];
  const open = [path];
  for (const each of open) {
    if (open.length > MAX_PATHS) return undefined;
    const [choice, either, or] = CHOICE.exec(each) ?? [];
    if (choice) open.push(...(either ?? or ?? '').split(/[|,]/).map((one) => each.replace(choice, one)));
    else if (/[()[\]{}?+!\\|^$]|:\w+:/.test(each)) return undefined;
    else paths.push(each);
  }
  const target = (to: string) =>
    rooted(to).replace(/:([a-z]\w*)[*+]?/gi, (_whole, name) => (name === restName ? ':splat' : `:${name}`));
  return { paths, target };
}
