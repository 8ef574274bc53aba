import { ShiponceError } from '../../../errors/error.js';
import { type ComposeService, READ_KEYS } from './schema.js';

export const refused = (path: string, reason: string) =>
  new ShiponceError('compose_refused', `${path} cannot be run here: ${reason}.`);

/** Each would give a service a part of the machine, or of another container. */
const BREAKS_ISOLATION = [
  'privileged',
  'devices',
  'device_cgroup_rules',
  'gpus',
  'pid',
  'uts',
  'userns_mode',
  'cgroup_parent',
  'volumes_from',
  'use_api_socket',
  'provider',
];
/** What every container has, or what a server only asks for in passing and does without. */
const HARMLESS_CAPABILITY =
  /^(CAP_)?(CHOWN|DAC_OVERRIDE|FOWNER|FSETID|KILL|NET_BIND_SERVICE|SETGID|SETUID|IPC_LOCK|SYS_NICE)$/i;
/** The app would not be the same without these, so they cannot just be passed over. */
const UNREAD_OF_BUILD = ['dockerfile_inline', 'additional_contexts', 'secrets', 'ssh'];
/** Keys that are looked at for hints, and have no effect of their own. */
const ONLY_HINTS = ['labels', 'restart'];

const isSet = (value: unknown) => ![undefined, '', 'false'].includes(value?.toString());

/** The settings of a service that would break its isolation, as they are written. Mounts are judged elsewhere. */
export function* breachesOf(service: ComposeService): Iterable<string> {
  yield* BREAKS_ISOLATION.filter((key) => isSet(service[key]));
  for (const key of ['network_mode', 'ipc', 'cgroup']) {
    const [mode] = /^(host|container|service)\b/.exec(String(service[key])) ?? [];
    if (mode) yield `${key}: ${mode}`;
  }
  const each = (value: unknown) => [value ?? []].flat().map(String);
  for (const name of each(service.cap_add)) if (!HARMLESS_CAPABILITY.test(name)) yield `cap_add: ${name}`;
  for (const option of each(service.security_opt))
    if (/unconfined|disable/.test(option)) yield `security_opt: ${option}`;
  if (isSet(service.build?.privileged)) yield 'build.privileged';
  if (service.build?.network === 'host') yield 'build.network: host';
}

export const unreadOfBuild = ({ build }: ComposeService) => UNREAD_OF_BUILD.filter((key) => isSet(build?.[key]));

/** The keys of a service that have no effect here. */
export const ignoredOf = (service: ComposeService): string[] => [
  ...Object.keys(service).filter(
    (key) => ONLY_HINTS.includes(key) || !(READ_KEYS.includes(key) || key.startsWith('x-')),
  ),
  ...Object.keys(service.build ?? {})
    .filter((key) => !['context', 'dockerfile', 'target', 'args'].includes(key))
    .map((key) => `build.${key}`),
  ...(service.network_mode ? ['network_mode'] : []),
];
