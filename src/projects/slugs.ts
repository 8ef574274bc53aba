import { createHash, randomBytes } from 'node:crypto';
import slugify from '@sindresorhus/slugify';
import { sql } from 'kysely';
import type { Queries } from '../database/database.js';
import { prepared } from '../database/prepared.js';
import type { ProjectRow } from '../database/tables/publishing.js';
import { ShiponceError } from '../errors/error.js';
import type { Projects } from './projects.js';
import type { ProjectRef } from './rows.js';

/** Names that visitors would take for the operator's own. */
export const RESERVED_SLUGS = [
  'admin',
  'api',
  'autoconfig',
  'autodiscover',
  'localhost',
  'mail',
  'mta-sts',
  'shiponce',
  'smtp',
  'wpad',
  'www',
];

const MAX_LENGTH = 63;

const shorten = (slug: string, length: number) => slug.slice(0, length).replace(/-+$/, '');

/** `My Café App` gives `my-cafe-app`. */
export function slugFromName(name: string, reserved: ReadonlySet<string>): string {
  const slug = shorten(slugify(name, { decamelize: false }), MAX_LENGTH);
  if (slug === '') return `app-${createHash('sha256').update(name).digest('hex').slice(0, 8)}`;
  return reserved.has(slug) ? `${slug}-app` : slug;
}

export function withRandomSuffix(slug: string, bytes = 3): string {
  return `${shorten(slug, MAX_LENGTH - 1 - 2 * bytes)}-${randomBytes(bytes).toString('hex')}`;
}

interface Wanting {
  slug: string;
  project_id: string;
  account_id: string;
  holdMs: number;
}

const isOpenTo = ({ now }: Queries, { project_id, account_id, holdMs }: Wanting) => sql<boolean>`
  (slugs.project_id = ${project_id} or (slugs.project_id is null and
    (slugs.account_id = ${account_id} or slugs.freed_at is null or slugs.freed_at < ${now} - ${holdMs})))`;

const takeSlug = prepared((queries, wanting: Wanting) => {
  const { slug, project_id, account_id } = wanting;
  return queries.db
    .insertInto('slugs')
    .values({ slug, project_id, account_id })
    .onConflict((conflict) =>
      conflict.column('slug').doUpdateSet({ project_id, account_id }).where(isOpenTo(queries, wanting)),
    )
    .returning('slug');
});

async function tryToTake({ slugHoldMs }: Projects, tx: Queries, project: ProjectRow, slug: string): Promise<boolean> {
  const wanting = { slug, project_id: project.id, account_id: project.account_id, holdMs: Math.round(slugHoldMs) };
  return (await takeSlug(tx, wanting)).length > 0;
}

/** Reserves a slug for a project that named none: the one that its name gives, with a suffix if that is taken. */
export async function reserveFreeSlug(context: Projects, tx: Queries, project: ProjectRow): Promise<string> {
  const plain = slugFromName(project.name, context.reservedSlugs);
  let slug = plain;
  while (!(await tryToTake(context, tx, project, slug))) slug = withRandomSuffix(plain);
  return slug;
}

/** Only another project's slug is taken. The refusal says nothing about that project. */
export async function reserveSlug(context: Projects, tx: Queries, project: ProjectRow, slug: string) {
  if (slug === project.slug) return;
  const refuse = (code: 'slug_reserved' | 'slug_taken', reason: string) => {
    const suggestion = withRandomSuffix(slug);
    return new ShiponceError(code, `The slug "${slug}" ${reason}. Choose another, such as "${suggestion}".`, {
      suggestion,
    });
  };
  if (context.reservedSlugs.has(slug)) throw refuse('slug_reserved', 'is reserved');
  if (!(await tryToTake(context, tx, project, slug))) throw refuse('slug_taken', 'is taken');
}

export async function isSlugAvailable(context: Projects, ref: ProjectRef, slug: string): Promise<boolean> {
  if (context.reservedSlugs.has(slug)) return false;
  const { database, slugHoldMs } = context;
  const project = await database.db
    .selectFrom('projects')
    .select('id')
    .where('account_id', '=', ref.accountId)
    .where('name', '=', ref.project)
    .executeTakeFirst();
  const wanting = { slug, project_id: project?.id ?? '', account_id: ref.accountId, holdMs: Math.round(slugHoldMs) };
  const row = await database.db
    .selectFrom('slugs')
    .select(sql<number>`case when ${isOpenTo(database, wanting)} then 1 else 0 end`.as('open'))
    .where('slug', '=', slug)
    .executeTakeFirst();
  return row?.open !== 0;
}

/** Starts the time for which a slug that visitors knew is held back from other accounts. */
export async function markSlugUnserved(tx: Queries, slug: string): Promise<void> {
  await tx.db.updateTable('slugs').set({ freed_at: tx.now }).where('slug', '=', slug).execute();
}

/** Frees the project's slugs that neither it nor an unfinished deployment uses. */
export async function freeUnusedSlugs({ db }: Queries, projectId: string): Promise<void> {
  await sql`
    update slugs set project_id = null
    where project_id = ${projectId} and not exists (
      select 1 from projects p left join deployments d on d.id in (p.claim_id, p.next_id)
      where p.id = slugs.project_id and slugs.slug in (p.slug, d.slug)
    )`.execute(db);
}
