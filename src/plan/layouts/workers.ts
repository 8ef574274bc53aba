import type { RuntimeName } from '../../contract/release.js';
import { ONLY_SERVICE } from '../../releases/service.js';
import { procfileWorkers, readProcfile } from '../formats/procfile.js';
import { MAX_SERVICES, SERVICE_NAME, type Services } from '../settings.js';
import { invalid, type SourceFiles, within } from '../source-files.js';
import { partAt } from './parts.js';

/** These services, and a worker for each further line of the Procfiles in their folders and in `base`. */
export async function withProcfileWorkers(files: SourceFiles, base: string, found: Services, runtime: RuntimeName) {
  const services = { ...found };
  const owners = Object.values(found).toReversed();
  for (const root of new Set([base, ...owners.map((each) => files.real(each.root ?? ''))])) {
    const owner = owners.find((each) => files.real(each.root ?? '') === root) ?? {};
    if (owner.output !== undefined || owner.image) continue;
    const { install, build, packages, dockerfile } = owner;
    const path = within(root, 'Procfile');
    const programs: (string | undefined)[] = [];
    for (const { name: type, start } of await procfileWorkers(files, root)) {
      const name = type.toLowerCase().replaceAll('_', '-');
      if (!SERVICE_NAME.test(name) || Object.hasOwn(services, name)) {
        throw invalid(
          path,
          `"${type}" cannot name a service. Use up to 30 letters, digits and dashes, and a name that no other has`,
        );
      }
      services[name] = { root: root || undefined, type: 'worker', install, build, packages, dockerfile, start };
      if (Object.keys(services).length > MAX_SERVICES)
        throw invalid(path, `an app has at most ${MAX_SERVICES} services`);
      programs.push((await partAt(files, services[name], [], runtime)).plan?.program);
    }

    // An app of workers alone, such as a bot, has no `web` line, and nothing else to start but what a worker runs.
    if (
      programs.length > 0 &&
      owner === found[ONLY_SERVICE] &&
      !owner.start &&
      !(await readProcfile(files, root)).has('web')
    ) {
      const { plan, refusal, role } = await partAt(files, owner, [], runtime);
      if ((refusal?.code === 'nothing_to_publish' && !role) || (plan?.program && programs.includes(plan.program))) {
        const [first] = Object.keys(services).filter((name) => !Object.hasOwn(found, name));
        const { volume, release, replicas } = owner;
        if (first) services[first] = { ...services[first], volume, release, replicas };
        delete services[ONLY_SERVICE];
      }
    }
  }
  return services;
}
