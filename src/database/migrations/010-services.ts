import { type Kysely, sql } from 'kysely';
import type { Queries } from '../database.js';

const ROWS_AT_ONCE = 500;

const INSTANCE_COLUMNS = `project_id, deployment_id, name, scope, state, addresses, failures, keeper, due_at, ready_at,
  last_request_at, suspected_at, last_output`;

export const services = [
  `create table artifacts (
    id text primary key,
    project_id text not null references projects (id) on delete cascade,
    inputs text not null,
    runtime text,
    location text not null,
    port integer,
    fence bigint not null
  )`,
  'create index artifacts_inputs on artifacts (project_id, inputs)',
  `create table volumes (
    id text primary key,
    project_id text not null references projects (id) on delete cascade,
    service text not null,
    owner text not null,
    path text not null
  )`,
  'create index volumes_project on volumes (project_id)',
  `create table releases (
    id text primary key,
    project_id text not null references projects (id) on delete cascade
  )`,
  'create index releases_project on releases (project_id)',
  `create table services (
    release_id text not null references releases (id) on delete cascade,
    name text not null,
    position integer not null,
    type text not null,
    artifact_id text not null references artifacts (id) on delete cascade,
    volume_id text,
    spec text not null,
    primary key (release_id, name)
  )`,
  'create index services_artifact on services (artifact_id)',

  `create table former_instances as select ${INSTANCE_COLUMNS} from instances`,
  'drop table instances',
  `create table instances (
    id text primary key,
    project_id text not null,
    deployment_id text not null references deployments (id) on delete cascade,
    service text not null,
    fence bigint not null default 0,
    name text,
    scope text not null,
    state text not null,
    addresses text not null default '[]',
    failures integer not null default 0,
    keeper text,
    due_at bigint,
    ready_at bigint,
    last_request_at bigint,
    suspected_at bigint,
    last_output text,
    unique (deployment_id, service)
  )`,
  `insert into instances (id, service, ${INSTANCE_COLUMNS})
    select deployment_id, 'web', ${INSTANCE_COLUMNS} from former_instances`,
  'drop table former_instances',
  'create index instances_project on instances (project_id)',
  'create index instances_name on instances (name)',

  releasesToRows,
];

/** A release as schema 6 kept it, in a column of its deployments. */
interface FormerRelease {
  type: 'static' | 'server';
  files?: string;
  root?: string;
  spa?: boolean;
  runtime?: string;
  artifact?: string;
  start?: { cwd: string };
  port?: number;
  volume?: string;
}

/** Each former release becomes one of a single service. An embedder's releases are its own, and stay as they are. */
async function releasesToRows(tx: Queries): Promise<void> {
  // The tables are named as they were at this step, whatever later ones make of them.
  const db = tx.db as unknown as Kysely<Record<string, Record<string, unknown>>>;
  const run = (statement: string) => sql.raw(statement).execute(db);
  if (!(await db.selectFrom('meta').select('key').where('key', '=', 'installation').executeTakeFirst())) return;

  await run(`insert into volumes (id, project_id, service, owner, path)
    select id, id, 'web', '', '' from projects where has_volume = 1`);
  await run(`create table former_releases as
    select 'r' || substr(min(id), 2) as id, project_id, release_id as text, max(number) as number
    from deployments where release_id is not null group by project_id, release_id`);
  await run('create index former_releases_order on former_releases (project_id, number)');

  for (let last = { project_id: '', number: 0 }; ; ) {
    const { rows } = await sql<{ id: string; project_id: string; text: string; number: number }>`
      select * from former_releases where (project_id, number) > (${last.project_id}, ${last.number})
      order by project_id, number limit ${sql.lit(ROWS_AT_ONCE)}`.execute(db);
    if (rows.length === 0) break;
    last = rows.at(-1) ?? last;
    const converted = rows.map(({ id, project_id, text }) => rowsOf(id, project_id, JSON.parse(text)));
    for (const table of ['artifacts', 'releases', 'services'] as const) {
      await db
        .insertInto(table)
        .values(converted.map((each) => each[table]))
        .execute();
    }
    // In this order, the newest release has the last word on where its project's volume is.
    const volumes = new Map(
      converted.flatMap(({ volume, releases }) => (volume ? [[releases.project_id, volume]] : [])),
    );
    for (const [id, volume] of volumes) await db.updateTable('volumes').set(volume).where('id', '=', id).execute();
    // One statement for all deployments could outlast the time that a query is given.
    const projects = sql.join([...new Set(rows.map(({ project_id }) => project_id))]);
    await sql`update deployments set release_id = f.id from former_releases f
      where f.project_id in (${projects}) and deployments.project_id in (${projects})
      and f.project_id = deployments.project_id and f.text = deployments.release_id`.execute(db);
  }
  await run('drop table former_releases');
}

function rowsOf(id: string, project_id: string, former: FormerRelease) {
  const { type, files, root, spa, runtime, artifact, ...server } = former;
  const artifact_id = `a${id.slice(1)}`;
  const folder = server.start?.cwd ?? '';
  const own = type === 'static' ? { site: { files, root, spa } } : server;
  return {
    artifacts: {
      id: artifact_id,
      project_id,
      inputs: '',
      runtime: runtime ?? null,
      location: artifact ?? files,
      port: server.port ?? null,
      fence: 0,
    },
    releases: { id, project_id },
    services: {
      release_id: id,
      name: 'web',
      position: 0,
      type: 'web',
      artifact_id,
      volume_id: server.volume ? project_id : null,
      spec: JSON.stringify({ name: 'web', type: 'web', root: folder, path: '/', ...own }),
    },
    volume: server.volume && { owner: `folder ${folder}`, path: server.volume },
  };
}
