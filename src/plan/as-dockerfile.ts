import { posix } from 'node:path';
import type { Command } from '../contract/release.js';
import type { Service } from '../releases/service.js';
import type { BaseImage, StepsPlan } from './recipe.js';

const APP = '/app';
const USER = '1000:1000';

/** Docker expands `$` in the words of COPY, ENV and WORKDIR, but not in the JSON form of RUN and CMD. */
const escaped = (text: string) => text.replace(/[\\$"']/g, '\\$&');
const quoted = (text: string) => `"${text.replace(/[\\$"]/g, '\\$&').replace(/[\r\n]/g, ' ')}"`;
const comment = (text: string) => `# ${text.replace(/\s+/g, ' ')}`;
const folderOf = ({ cwd }: Command) => `WORKDIR ${quoted(posix.join(APP, cwd))}`;
const variables = (env: Record<string, string>) =>
  Object.entries(env).map(([name, value]) => `ENV ${name}=${quoted(value)}`);

/** A Dockerfile that builds and runs a server as its recipe does. Its context is the source's top folder. */
export function asDockerfile(service: Service & { start: Command }, recipe: StepsPlan): string {
  const { toolchain, dependencies, build, packages = [], caches = [] } = recipe;
  const { start, releaseCommand, port = 3000 } = service;
  const home = toolchain.name === 'Node' ? '/home/node' : '/home/app';
  const cached = Object.fromEntries(caches.map((name) => [name, `/tmp/cache/${name.toLowerCase()}`]));
  const run = (steps: Command[]) =>
    steps.flatMap((step) => {
      const env = Object.entries(step.env ?? {}).map(([name, value]) => `${name}=${value}`);
      return [
        '',
        comment(step.label ?? 'a step'),
        folderOf(step),
        `RUN ${JSON.stringify(['env', ...env, ...step.argv])}`,
      ];
    });
  const from = (base: BaseImage, folders: string[], name = '') => {
    const all = [...new Set([...(base.packages ?? []), ...packages])].join(' ');
    const install = `apt-get update && apt-get install -y --no-install-recommends ${all} && rm -rf /var/lib/apt/lists/*`;
    return [
      `FROM ${base.image}${name}`,
      'USER root',
      ...(all ? [`RUN ${install}`] : []),
      `RUN ${JSON.stringify(['install', '-d', '-o', '1000', '-g', '1000', home, ...new Set(folders.flatMap(withParents))])}`,
      `USER ${USER}`,
      `ENV HOME=${home}`,
    ];
  };
  const copy = (path: string) => `COPY --chown=${USER} ${JSON.stringify([path, posix.join(APP, path)].map(escaped))}`;
  const steps = [...(dependencies?.steps ?? []), ...build];
  const folders = [APP, ...steps.map(({ cwd }) => posix.join(APP, cwd)), ...Object.values(cached)];
  const early = dependencies?.files ? [...dependencies.files.map(copy), ...run(dependencies.steps)] : [];

  return `${[
    ...from(toolchain.build, folders, ' AS build'),
    ...variables({ npm_config_cache: '/tmp/npm', ...cached }),
    ...early,
    '',
    copy('.'),
    ...run([...(dependencies?.files === null ? dependencies.steps : []), ...build, ...(recipe.run?.prune ?? [])]),
    '',
    ...from(toolchain.run, [APP]),
    ...[home, APP].map((path) => `COPY --from=build --chown=${USER} ${path} ${path}`),
    folderOf(start),
    ...variables(start.env ?? {}),
    ...(service.type === 'web' || service.type === 'private'
      ? [`ENV HOST=0.0.0.0 PORT=${port}`, `EXPOSE ${port}`]
      : []),
    ...(releaseCommand ? [comment(`Run this before each new version: ${releaseCommand.label}`)] : []),
    comment(start.label ?? 'the app'),
    'ENTRYPOINT []',
    `CMD ${JSON.stringify(start.argv)}`,
  ].join('\n')}\n`;
}

/** A folder and those above it, up to but without the system's own. */
function withParents(folder: string): string[] {
  const parent = posix.dirname(folder);
  return parent === '/' || parent === '/tmp' ? [folder] : [...withParents(parent), folder];
}
