import { existsSync, statSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Command, RuntimeName } from '../../contract/release.js';
import { readLink } from '../../files/read-link.js';
import { plain } from '../../logs/plain-text.js';
import type { Plan, PlannedService } from '../../plan/plan.js';
import type { Entry } from '../../sources/manifest.js';
import { scan } from '../folder/scan.js';
import { walk } from '../folder/walk.js';
import type { Report } from './action.js';
import { CliError } from './cli-error.js';

/** A build would copy these from the folder, where a publish leaves them out. */
const DOCKERIGNORE = ['.git', '.env', '.env.*', '.venv', 'venv', 'node_modules', '__pycache__']
  .map((name) => `**/${name}\n`)
  .join('');

interface Options {
  runtime: RuntimeName;
  dockerfile?: string | true;
  service?: string;
}

export async function showPlan(directory: string, options: Options): Promise<Report> {
  const root = resolve(directory);
  if (!statSync(root, { throwIfNoEntry: false })?.isDirectory()) {
    throw new CliError('invalid_usage', `${root} is not a folder. Name the folder that holds your app.`);
  }
  const plan = await planOf(root, options.runtime);
  const { warnings } = plan;
  if (!options.dockerfile) {
    const services = plan.services.map(summaryOf);
    const lines = services.flatMap(({ name, ...facts }) => [
      '',
      name,
      ...Object.entries(facts).flatMap(([fact, values]) =>
        [values ?? []].flat().map((value, index) => `  ${(index === 0 ? fact : '').padEnd(9)}${value}`),
      ),
    ]);
    return { json: { services, notes: plan.notes }, text: plain([...plan.notes, ...lines].join('\n')), warnings };
  }

  const dockerfile = await dockerfileOf(plan, options.service);
  if (options.dockerfile === '-') return { json: { dockerfile }, text: dockerfile.trimEnd(), warnings };
  const path = resolve(root, options.dockerfile === true ? 'Dockerfile' : options.dockerfile);
  await writeFile(path, dockerfile, { flag: 'wx' }).catch((error) => {
    const reason = error.code === 'EEXIST' ? 'is there already' : `cannot be written (${error.code})`;
    throw new CliError('invalid_usage', `${path} ${reason}. Give --dockerfile another name.`);
  });
  if (!existsSync(join(root, '.dockerignore'))) await writeFile(join(root, '.dockerignore'), DOCKERIGNORE);
  const text = `Wrote ${path}. Build it in ${root}. A file named Dockerfile is also what the next publish builds.`;
  return { json: { path }, text, warnings };
}

/** Plans the files that a publish would upload, as for a new project with no variables. */
async function planOf(root: string, runtime: RuntimeName): Promise<Plan> {
  const { files: paths, links } = await walk(root);
  const { files } = await scan(root, paths, new Map());
  const manifest = new Map<string, Entry>([
    ...files.map(
      ([path, hash, size, executable]) =>
        [path.normalize(), { hash, size, executable: executable ? true : undefined }] as const,
    ),
    ...links.map((path) => [path.normalize(), { link: readLink(root, path) }] as const),
  ]);
  const places = new Map(files.map(([path, hash]) => [hash, join(root, path)]));
  // Loaded only now, since the planner is large and no other command needs it.
  const { SourceFiles } = await import('../../plan/source-files.js');
  const { planApp } = await import('../../plan/plan-app.js');
  const { planDatabase } = await import('../../plan/database/plan-database.js');
  const source = new SourceFiles('', manifest, async (hash) => places.get(hash) ?? '');
  return planDatabase(source, await planApp(source, { runtime, envNames: [] }), { env: {}, hasOnlyFiles: false });
}

const labelOf = (command: Command | undefined) => command && (command.label ?? command.argv.join(' '));

function summaryOf({ name, type, path, recipe, site, start, releaseCommand, schedule }: PlannedService) {
  const steps = recipe.type === 'steps' ? recipe : undefined;
  return {
    name,
    type: site ? 'site' : type,
    path,
    schedule: schedule?.cron,
    language: steps?.toolchain.name,
    from:
      recipe.type === 'image'
        ? recipe.image
        : recipe.type === 'dockerfile'
          ? recipe.dockerfile
          : steps?.toolchain.build.image,
    packages: steps?.packages?.length ? steps.packages : undefined,
    install: steps?.dependencies?.steps.map(labelOf),
    build: steps?.build.map(labelOf),
    serves:
      recipe.type === 'files' ? recipe.folder || '.' : steps?.outputs?.map((output) => output || '.').join(' or '),
    image: site ? undefined : steps?.toolchain.run.image,
    release: labelOf(releaseCommand),
    start: labelOf(start),
  };
}

async function dockerfileOf({ services }: Plan, name: string | undefined): Promise<string> {
  const { asDockerfile } = await import('../../plan/as-dockerfile.js');
  const servers = services.filter(({ recipe, start }) => recipe.type === 'steps' && start);
  const service = name
    ? services.find((each) => each.name === name)
    : servers.length > 1
      ? undefined
      : (servers[0] ?? services[0]);
  if (!service) {
    throw new CliError(
      'invalid_usage',
      `Choose a service with --service: ${services.map((each) => each.name).join(', ')}.`,
    );
  }
  const { recipe, start } = service;
  if (recipe.type === 'steps' && start) return asDockerfile({ ...service, start }, recipe);
  const what = service.site ? 'is a static site, which runs in no container' : 'has its own image or Dockerfile';
  throw new CliError('invalid_usage', `${service.name} ${what}, so there is no Dockerfile to write.`);
}
