import { ShiponceError } from '../errors/error.js';
import { ByteReader } from './byte-reader.js';
import type { Content } from './content.js';
import { checkFileCount, checkUploadSize, type SourceLimits } from './limits.js';
import type { Spool } from './spool.js';

const LONGEST_HEAD = 81;

/** Reads blobs that each follow a line of `<hash> <size>`, and checks each against that line. */
export async function readBatch(limits: SourceLimits, body: AsyncIterable<Buffer>, spool: Spool): Promise<Content[]> {
  const reader = new ByteReader(body);
  const contents: Content[] = [];
  for (let total = 0; ; ) {
    const next = await reader.peek(LONGEST_HEAD);
    if (next.length === 0) break;
    const head = /^([a-f0-9]{64}) (\d{1,15})\n/.exec(next.toString('latin1', 0, LONGEST_HEAD));
    if (!head) {
      throw new ShiponceError(
        'invalid_request',
        `Blob ${contents.length + 1} must follow a line of "<sha256> <size>".`,
      );
    }
    const size = Number(head[2]);
    total += size;
    checkUploadSize(limits, total);
    checkFileCount(limits, contents.length + 1);
    reader.skip(head[0].length);
    for await (const chunk of reader.take(size)) await spool.write(chunk);
    const content = spool.cut();
    if (content.hash !== head[1] || content.size !== size) {
      throw new ShiponceError(
        'hash_mismatch',
        `The bytes sent as ${head[1]} have another hash or size. A file may have changed during the upload: publish again.`,
      );
    }
    contents.push(content);
  }
  await spool.flush();
  return contents;
}
