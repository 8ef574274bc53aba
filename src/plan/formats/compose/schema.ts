import { z } from 'zod';
import { splitWords } from '../../../files/split-words.js';

// Each key that can be written in several ways comes out in one.

const text = z
  .union([z.string(), z.number(), z.boolean()], 'must be a text or a number')
  .transform(String)
  .refine((value) => !value.includes('\0'), 'must not hold a NUL character');
const flag = text.transform((value) => /^(true|y|yes|on)$/i.test(value));
const list = <T>(item: z.ZodType<T>) =>
  z.preprocess((value) => (Array.isArray(value) ? value : [value]), z.array(item));
/** Something whose short form is a text. */
const longForm = <T>(expand: (short: string) => unknown, schema: z.ZodType<T>) =>
  z.preprocess((value) => (typeof value === 'object' ? value : expand(String(value))), schema);
const mapping = <T>(entryOf: (item: string) => unknown[], value: z.ZodType<T>) =>
  z.preprocess(
    (given) => (Array.isArray(given) ? Object.fromEntries(given.map((item) => entryOf(String(item)))) : given),
    z.record(z.string(), value),
  );

/** A name with no value has null. */
const pairs = mapping((item) => {
  const [, name, value = null] = /^([^=]*)(?:=(.*))?$/s.exec(item) ?? [];
  return [name, value];
}, text.nullable());

const words = longForm(splitWords, z.array(text, 'must be a list of words, or a text whose quotes are closed'));

const portNumber = text
  .transform((value) => Number(/^(\d+)(-\d+)?$/.exec(value)?.[1] ?? 0))
  .refine((value) => value > 0 && value < 65_536, 'must be a port, such as "8080:80"');

const port = longForm(
  (short) => {
    const [place = '', protocol] = short.split('/');
    const parts = place.split(':');
    return { target: parts.pop(), published: parts.pop(), host_ip: parts.join(':'), protocol };
  },
  z.object({ target: portNumber, published: text.nullish(), host_ip: text.nullish(), protocol: text.default('tcp') }),
);

const volume = longForm(
  (short) => {
    const [first = '', target, modes = ''] = short.split(/(?<!^[A-Za-z](?=:[\\/].*:)):/);
    if (target === undefined) return { type: 'volume', target: first };
    const type = /^([./~\\]|[A-Za-z]:)/.test(first) ? 'bind' : 'volume';
    return { type, source: first, target, read_only: modes.split(',').includes('ro') };
  },
  z.object({
    type: text.default('volume'),
    source: text.optional(),
    target: text,
    read_only: flag.optional(),
    volume: z.object({ subpath: text.optional() }).nullish(),
  }),
);

const UNITS: Record<string, number> = { ns: 1e-6, us: 1e-3, ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const milliseconds = text
  .refine(
    (value) => /^0$|^(\d{1,9}(\.\d{1,9})?(ns|us|ms|s|m|h|d)){1,7}$/.test(value),
    'must be a time, such as "1m30s"',
  )
  .transform((value) =>
    [...value.matchAll(/([\d.]+)([a-z]+)/g)].reduce((sum, [, n, unit = '']) => sum + Number(n) * (UNITS[unit] ?? 0), 0),
  );

const grant = longForm((source) => ({ source }), z.object({ source: text, target: text.optional() }));

const keys = {
  image: text,
  build: longForm(
    (context) => ({ context }),
    z.looseObject({
      context: text.optional(),
      dockerfile: text.optional(),
      target: text.optional(),
      args: pairs.nullish(),
    }),
  ),
  entrypoint: words,
  command: words,
  user: text,
  working_dir: text,
  environment: pairs,
  env_file: list(longForm((path) => ({ path }), z.object({ path: text, required: flag.default(true) }))),
  ports: z.array(port),
  expose: z.array(port),
  depends_on: mapping(
    (name) => [name, {}],
    z.object({ condition: text.default('service_started'), required: flag.default(true) }),
  ),
  links: z.array(text),
  healthcheck: z
    .object({
      test: longForm((script) => ['CMD-SHELL', script], z.array(text)),
      disable: flag,
      interval: milliseconds,
      timeout: milliseconds,
      start_period: milliseconds,
      retries: text.transform(Number).pipe(z.int().min(0)),
    })
    .partial(),
  volumes: z.array(volume),
  configs: z.array(grant),
  secrets: z.array(grant),
  container_name: text,
  hostname: text,
  networks: mapping((name) => [name, null], z.object({ aliases: z.array(text).optional() }).nullable()),
  profiles: z.array(text),
  restart: text,
  labels: pairs,
  network_mode: text,
  extends: longForm((service) => ({ service }), z.object({ service: text, file: text.optional() })),
  'x-shiponce': z
    .strictObject({
      type: z.enum(['web', 'private', 'worker', 'job']),
      port: portNumber,
      path: z.string(),
      stripPath: z.boolean(),
      healthPath: z.string(),
    })
    .partial(),
};

/** The keys of a service that are understood. */
export const READ_KEYS = Object.keys(keys);

/** A key with nothing after it is as good as absent. */
const withoutEmpty = (value: unknown) =>
  typeof value === 'object' && value !== null && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).filter(([, each]) => each !== null))
    : value;

const service = z.preprocess(withoutEmpty, z.looseObject(keys).partial());
const declared = z.record(z.string(), z.record(z.string(), z.unknown()).nullable()).default({});

export const composeSchema = z.preprocess(
  withoutEmpty,
  z.object({
    services: z.record(z.string(), service).default({}),
    volumes: declared,
    configs: declared,
    secrets: declared,
    include: z.unknown().optional(),
  }),
);

export type ComposeModel = z.infer<typeof composeSchema>;
export type ComposeService = z.infer<typeof service>;
