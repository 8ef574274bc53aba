import type { Queries } from '../database/database.js';
import { type Chunk, LOG_HEAD, LOG_TAIL, lastLinesOf } from '../logs/buffer.js';

/** Stores chunks, drops the middle of a long log, and returns the position reached. Repeating it changes nothing. */
export async function appendLog(tx: Queries, deploymentId: string, chunks: Chunk[]): Promise<number> {
  const end = chunks.at(-1)?.position;
  if (end === undefined) return 0;
  await tx.db
    .insertInto('log_chunks')
    .values(chunks.map((chunk) => ({ ...chunk, deployment_id: deploymentId })))
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  if (end > LOG_HEAD + LOG_TAIL) {
    await tx.db
      .deleteFrom('log_chunks')
      .where('deployment_id', '=', deploymentId)
      .where('position', '>', LOG_HEAD)
      .where('position', '<', end - LOG_TAIL)
      .execute();
  }
  tx.announce('deployment', deploymentId);
  return end;
}

export async function logEnd({ db }: Queries, deploymentId: string): Promise<number> {
  const { end } = await db
    .selectFrom('log_chunks')
    .select((eb) => eb.fn.max<number | null>('position').as('end'))
    .where('deployment_id', '=', deploymentId)
    .executeTakeFirstOrThrow();
  return end ?? 0;
}

/** The log after a position, with a line in place of whatever was dropped. */
export async function readLog({ db }: Queries, deploymentId: string, after = 0): Promise<Chunk[]> {
  const chunks = await db
    .selectFrom('log_chunks')
    .select(['position', 'text'])
    .where('deployment_id', '=', deploymentId)
    .where('position', '>', after)
    .orderBy('position')
    .execute();
  return chunks.map(({ position, text }, index) => {
    const dropped = position - text.length - (chunks[index - 1]?.position ?? after);
    return { position, text: dropped > 0 ? `[${dropped} characters of output were left out here]\n${text}` : text };
  });
}

export async function logText(queries: Queries, deploymentId: string): Promise<string> {
  return (await readLog(queries, deploymentId)).map((chunk) => chunk.text).join('');
}

export async function logTail(queries: Queries, deploymentId: string, lines: number): Promise<string> {
  return lastLinesOf(await logText(queries, deploymentId), lines);
}
