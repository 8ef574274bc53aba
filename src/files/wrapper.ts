const ENTRY_POINTS = ['index.html', 'package.json', 'Dockerfile'];

/**
 * The folder, with its slash, that only wraps these files; '' if there is none. Several are taken off only where that
 * uncovers an app, and never a dot folder such as `.well-known`, whose name matters.
 */
export function wrapperOf(paths: readonly string[]): string {
  const wrappers: string[] = [];
  let prefix = '';
  for (const name of paths[0]?.split('/').slice(0, -1) ?? []) {
    prefix += `${name}/`;
    if (name.startsWith('.') || !paths.every((path) => path.startsWith(prefix))) break;
    wrappers.push(prefix);
  }
  const innermost = wrappers.at(-1) ?? '';
  return ENTRY_POINTS.some((name) => paths.includes(innermost + name)) ? innermost : (wrappers[0] ?? '');
}
