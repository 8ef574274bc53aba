import { MB } from '../config/storage.js';
import { ShiponceError } from '../errors/error.js';
import { checkRoom } from './ledger/blobs.js';
import { checkUploadSize, type SourceLimits } from './limits.js';
import type { Upload } from './sources.js';
import { Spool } from './spool.js';

interface Deps {
  spools: string;
  limits: SourceLimits;
  storageLimitOf(accountId: string): Promise<number | null>;
}

/** Lends each upload a spool. An account's spools share an allowance, so that many at once cannot fill the disk. */
export function createReceiver({ spools, limits, storageLimitOf }: Deps) {
  const spooled = new Map<string, number>();

  return async function receive<T>(
    accountId: string,
    { body, size = 0 }: Upload,
    read: (body: AsyncIterable<Buffer>, spool: Spool) => Promise<T>,
  ): Promise<T> {
    checkUploadSize(limits, size);
    const storageLimit = await storageLimitOf(accountId);
    // A zip is held both packed and unpacked.
    const allowance = Math.min((limits.maxUploadMb + limits.maxSourceMb) * MB, 2 * (storageLimit ?? Infinity) + MB);
    let mine = 0;

    function claim(bytes: number) {
      if (mine + bytes > allowance) checkRoom(storageLimit, 0, mine + bytes);
      const all = (spooled.get(accountId) ?? 0) + bytes;
      if (all > allowance) {
        throw new ShiponceError(
          'storage_unavailable',
          "The account's other uploads take all its room. Retry once they end.",
        );
      }
      spooled.set(accountId, all);
      mine += bytes;
    }

    try {
      return await Spool.use(spools, claim, (spool) => read(withinUploadLimit(limits, body), spool));
    } finally {
      const others = (spooled.get(accountId) ?? 0) - mine;
      if (others > 0) spooled.set(accountId, others);
      else spooled.delete(accountId);
    }
  };
}

async function* withinUploadLimit(limits: SourceLimits, body: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const chunk of body) {
    bytes += chunk.length;
    checkUploadSize(limits, bytes);
    yield chunk;
  }
}
