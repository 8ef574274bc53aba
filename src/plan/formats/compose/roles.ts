import type { Service } from '../../../releases/service.js';
import type { ComposeService } from './schema.js';

/** Servers that hold an app's data, by their image's name, with their usual port. Visitors never reach one unasked. */
const STORES: [RegExp, number][] = [
  [/^(postgres(ql)?|postgis|pgvector|timescaledb(-ha)?|paradedb|pgvecto-rs|pgautoupgrade)$/, 5432],
  [/^(mysql(-server)?|mariadb|percona(-server)?)$/, 3306],
  [/^(redis(-stack(-server)?)?|valkey|keydb|dragonfly)$/, 6379],
  [/^(mongo(db)?|mongodb-community-server|ferretdb)$/, 27017],
  [/^memcached$/, 11211],
  [/^rabbitmq$/, 5672],
  [/^(elasticsearch|opensearch)$/, 9200],
  [/^meilisearch$/, 7700],
  [/^typesense$/, 8108],
  [/^qdrant$/, 6333],
  [/^chroma$/, 8000],
  [/^minio$/, 9000],
  [/^clickhouse(-server)?$/, 8123],
  [/^couchdb$/, 5984],
  [/^influxdb$/, 8086],
  [/^neo4j$/, 7687],
  [/^((cp-)?kafka|redpanda)$/, 9092],
  [/^azure-sql-edge$/, 1433],
  [/^(cp-)?zookeeper$/, 2181],
  [/^nats$/, 4222],
  [/^ollama$/, 11434],
];
/** Consoles for the app's author, which often have no password. */
const CONSOLE =
  /adminer|pgadmin|pgweb|phpmyadmin|mongo-express|redis-?(commander|insight)|mail(hog|pit|dev|catcher)|kafka-ui|kafdrop|logstash|kibana|prometheus|flower|jaeger|localstack/;
const PROXY = /^(nginx|caddy|httpd|haproxy|openresty|envoy|proxy|gateway)/;
const FRONT = /front|web|client|^(app|ui|site)$/;
const NOT_HTTP = [
  21, 22, 25, 53, 443, 465, 587, 1025, 1433, 1521, 1883, 2181, 3306, 5005, 5432, 5672, 5678, 6379, 8443, 9092, 9229,
  11211, 27017, 50051,
];
const ONE_SHOT = /(^|[-_])(migrat(e|ions?|or)|init(db)?|seed(er)?|setup)($|[-_])/i;

const imageNameOf = ({ image = '' }: ComposeService) => image.split('/').at(-1)?.split(/[:@]/, 1).join() ?? '';
const storePortOf = (service: ComposeService) => STORES.find(([name]) => name.test(imageNameOf(service)))?.[1];
const isConsole = (name: string, service: ComposeService) => CONSOLE.test(`${name} ${imageNameOf(service)}`);
/** Whether it is something that an app uses, and not the app. */
export const isBacking = (name: string, service: ComposeService) => !!storePortOf(service) || isConsole(name, service);

const tcp = (ports: ComposeService['ports'] = []) => ports.filter(({ protocol }) => protocol === 'tcp');
/** n8n serves HTTP on the port that is otherwise Python's debugger's. */
const isHttp = (service: ComposeService, port: number) =>
  !NOT_HTTP.includes(port) || (port === 5678 && service.ports?.length === 1);

export interface Role {
  type: Service['type'];
  port?: number;
  /** Set if the file publishes an HTTP port of it that visitors do not get. */
  unpublished?: boolean;
}

/** Set if the file marks a service for the proxy of Coolify or Traefik. */
function routingOf({ environment = {}, labels = {} }: ComposeService): { port?: number } | undefined {
  const marks = [
    ...Object.keys(environment).map((name) => /^SERVICE_(?:FQDN|URL)_.+?(?:_(\d{1,5}))?$/.exec(name)),
    ...Object.entries(labels).map(([name, value]) =>
      /^traefik\.http\.(?:.*\.port=(\d{1,5})$)?/.exec(`${name}=${value}`),
    ),
  ].filter((mark) => mark !== null);
  return marks.length > 0 ? { port: Number(marks.find(([, port]) => port)?.[1]) || undefined } : undefined;
}

/** What each service is. One of them answers visitors, unless `x-shiponce` names those that do. */
export function rolesOf(services: Record<string, ComposeService>): Map<string, Role> {
  const all = Object.entries(services);
  const needsOf = (name: string) => all.flatMap(([, { depends_on }]) => depends_on?.[name] ?? []);
  const addresses = all.flatMap(([, { environment = {}, command = [] }]) =>
    [...Object.values(environment), ...command].flatMap((text) => text?.split(/[^\w.:-]+/) ?? []),
  );
  /** As in `http://api:8000`. */
  const calledPortOf = (name: string) =>
    Number(addresses.find((each) => each.startsWith(`${name}:`) && /^[^:]+:\d{2,5}$/.test(each))?.split(':')[1]) ||
    undefined;

  function isJob(name: string, { ports, expose, restart = 'no', healthcheck }: ComposeService): boolean {
    if (needsOf(name).some(({ condition }) => condition === 'service_completed_successfully')) return true;
    return ONE_SHOT.test(name) && !ports && !expose && !healthcheck && /^(no|false|on-failure)/.test(restart);
  }

  const publishedOf = (service: ComposeService) => tcp(service.ports).filter(({ target }) => isHttp(service, target));
  const webPortOf = (service: ComposeService) => {
    const targets = [...publishedOf(service), ...tcp(service.expose)].map(({ target }) => target);
    return routingOf(service)?.port ?? targets.find((port) => isHttp(service, port));
  };

  /** Higher for a likelier front door, and 0 for what cannot be one. */
  function claimOf(name: string, service: ComposeService): number {
    if (service['x-shiponce']?.type || isJob(name, service) || isBacking(name, service)) return 0;
    const published = publishedOf(service);
    // Without a published port, only the file's one program that is not a store can be meant.
    const isAlone = all.every(([other, each]) => other === name || isBacking(other, each) || isJob(other, each));
    if (!routingOf(service) && published.length === 0) return isAlone && !service.ports && webPortOf(service) ? 1 : 0;
    const signs = [
      routingOf(service),
      published.some(({ host_ip }) => !/^(127\.|\[?::1)/.test(host_ip ?? '')),
      PROXY.test(name) || PROXY.test(imageNameOf(service)),
      /front|client|^ui$/.test(name),
      published.some(({ published }) => published === '80'),
      FRONT.test(name),
      needsOf(name).length === 0,
      service.build,
    ];
    return signs.reduce((score: number, sign) => score * 2 + Number(!!sign), 1);
  }

  const isNamedWeb = ({ 'x-shiponce': own }: ComposeService) => own?.type === 'web' || (!own?.type && !!own?.path);
  const hasTop = all.some(([, service]) => isNamedWeb(service) && (service['x-shiponce']?.path ?? '/') === '/');
  const [front] = all
    .filter(([, service]) => !hasTop && !isNamedWeb(service))
    .map(([name, service]) => ({ name, claim: claimOf(name, service) }))
    .filter(({ claim }) => claim > 0)
    .sort((a, b) => b.claim - a.claim);

  function roleOf(name: string, service: ComposeService): Role {
    const own = service['x-shiponce'];
    if (name === front?.name || isNamedWeb(service)) return { type: 'web', port: own?.port ?? webPortOf(service) };
    if (own?.type === 'worker' || own?.type === 'job') return { type: own.type };
    if (!own?.type && isJob(name, service)) return { type: 'job' };
    const listed = tcp([...(service.ports ?? []), ...(service.expose ?? [])]).map(({ target }) => target);
    const usual = storePortOf(service);
    const moved = / (?:--port[ =]|-p )(\d+)/.exec(` ${service.command?.join(' ')}`)?.[1];
    const { PGPORT, MYSQL_TCP_PORT } = service.environment ?? {};
    const port =
      own?.port ?? (usual ? Number(moved ?? PGPORT ?? MYSQL_TCP_PORT) || usual : (listed[0] ?? calledPortOf(name)));
    if (!port && !own?.type) return { type: 'worker' };
    return { type: 'private', port, unpublished: !own?.type && !usual && publishedOf(service).length > 0 };
  }
  return new Map(all.map(([name, service]) => [name, roleOf(name, service)]));
}
