import { createHash, randomBytes } from 'node:crypto';
import slugify from '@sindresorhus/slugify';
import { type ExpressionBuilder, sql } from 'kysely';
import type { Queries } from '../database/database.js';
import type { ProjectRow } from '../database/tables/publishing.js';
import type { Tables } from '../database/tables.js';
import { ShiponceError } from '../errors/error.js';
import type { ProjectRef } from './projects.js';
import type { Publishing } from './publishing.js';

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
  id?: string;
  account_id: string;
}

const isOpenTo = (publishing: Publishing, project: Wanting) => (eb: ExpressionBuilder<Tables, 'slugs'>) =>
  eb.or([
    eb('slugs.project_id', '=', project.id ?? ''),
    eb.and([
      eb('slugs.project_id', 'is', null),
      eb.or([
        eb('slugs.account_id', '=', project.account_id),
        eb('slugs.freed_at', 'is', null),
        eb('slugs.freed_at', '<', publishing.database.fromNow(-publishing.slugHoldMs)),
      ]),
    ]),
  ]);

/** Only another project's slug is taken. The refusal says nothing about that project. */
export async function reserveSlug(publishing: Publishing, tx: Queries, project: ProjectRow, slug: string) {
  if (slug === project.slug) return;
  const refuse = (code: 'slug_reserved' | 'slug_taken', reason: string) => {
    const suggestion = withRandomSuffix(slug);
    return new ShiponceError(code, `The slug "${slug}" ${reason}. Choose another, such as "${suggestion}".`, {
      suggestion,
    });
  };
  if (publishing.reservedSlugs.has(slug)) throw refuse('slug_reserved', 'is reserved');
  const holder = { project_id: project.id, account_id: project.account_id };
  const reserved = await tx.db
    .insertInto('slugs')
    .values({ slug, ...holder })
    .onConflict((conflict) => conflict.column('slug').doUpdateSet(holder).where(isOpenTo(publishing, project)))
    .returning('slug')
    .executeTakeFirst();
  if (!reserved) throw refuse('slug_taken', 'is taken');
}

export async function isSlugAvailable(publishing: Publishing, ref: ProjectRef, slug: string): Promise<boolean> {
  if (publishing.reservedSlugs.has(slug)) return false;
  const { db } = publishing.database;
  const named = { account_id: ref.accountId, name: ref.project };
  const project = {
    ...named,
    ...(await db
      .selectFrom('projects')
      .select('id')
      .where((eb) => eb.and(named))
      .executeTakeFirst()),
  };
  const row = await db
    .selectFrom('slugs')
    .select((eb) => eb.case().when(isOpenTo(publishing, project)(eb)).then(eb.lit(1)).else(eb.lit(0)).end().as('open'))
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
