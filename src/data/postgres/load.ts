import { once } from 'node:events';
import { pipeline, Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import type pg from 'pg';
import { type CopyStreamQuery, from as copyFrom } from 'pg-copy-streams';
import { messageOf, ShiponceError } from '../../errors/error.js';
import { type Piece, SqlScript } from '../../files/sql-script.js';
import { stateOf } from './cluster.js';

const LONGEST_STATEMENT = 256_000_000;
/** The cluster has little to say while it loads, so a script that asks for more than this is no dump. */
const MOST_ANSWERED = 16_000_000;
/** Owners, rights and the database itself are the other host's business. */
const OF_THE_HOST =
  /^(alter .* owner to |grant |revoke |alter default privileges |(re)?set (session authorization|role|default_tablespace)\b|(create|alter|drop|comment on) (database|role|user|publication|subscription) |(comment on|drop) (extension|schema (if exists )?"?public\b)|create schema "?public"?$)/is;
const CREATES_VECTOR = /^create extension (?:if not exists )?"?vector"?(?: (?:with )?schema "?(\w+)"?)?$/i;
/** No such setting, table, function, schema or other object. */
const MISSING = ['42704', '42P01', '42883', '3F000'];
const MAY_MISS = /^(set |drop |alter table .* drop )/is;

export interface Loading {
  client: pg.Client;
  /** The SQL in one of pg_dump's archives. */
  unpack(archive: Readable, format: 'custom' | 'tar'): AsyncIterable<Buffer>;
  installVector(schema?: string): Promise<boolean>;
  /** Of the dump once it is decompressed. */
  mostBytes?: number;
}

const invalid = (reason: string) => new ShiponceError('invalid_dump', `${reason} The database is as it was.`);

/** Runs a dump in any of pg_dump's formats that is one file, gzipped or not, with the rights of the connection alone. */
export async function loadDump(loading: Loading, dump: AsyncIterable<Buffer>): Promise<void> {
  const { client, mostBytes = Infinity } = loading;
  const script = new SqlScript();
  const runner = pieceRunner(loading);
  let [size, start, ending] = [0, '', ''];
  // The swap that follows waits for the disk.
  await client.query('set synchronous_commit = off');
  for await (const bytes of sqlOf(loading, dump)) {
    // One character for each byte, as rows go to the cluster unchanged.
    let text = bytes.toString('latin1');
    if (size === 0) text = text.replace(/^\xEF\xBB\xBF/, '');
    size += bytes.length;
    if (size > mostBytes)
      throw invalid(`The dump is larger than ${mostBytes / 1e6} MB once unpacked, this server's limit.`);
    if (text.includes('\0'))
      throw invalid('This is not a PostgreSQL dump in UTF-8. Make one with: pg_dump --file dump.sql URL.');
    if (start.length < 200) start += text.slice(0, 200);
    ending = (ending + text.slice(-500)).slice(-500);
    for (const piece of script.write(text)) await runner.run(piece);
    if (script.held > LONGEST_STATEMENT) throw invalid('The dump has a statement or a row of more than 256 MB.');
  }
  const last = script.end();
  const lacksEnding = /^--\s+-- PostgreSQL database dump\s/.test(start) && !ending.includes('database dump complete');
  if (script.isOpen || lacksEnding) throw invalid('The dump ends before it is complete. Make or download it again.');
  for (const piece of last) await runner.run(piece);
  if (runner.statements() === 0) throw invalid('The dump has no statement in it. Check that pg_dump succeeded.');
  await client.query('commit');
}

async function* sqlOf(loading: Loading, dump: AsyncIterable<Buffer>, unzipped = false): AsyncGenerator<Buffer> {
  const rest = dump[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  for (let next = await rest.next(); !next.done; next = await rest.next()) {
    head = Buffer.concat([head, next.value]);
    if (head.length >= 512) break;
  }
  async function* whole() {
    yield head;
    yield* { [Symbol.asyncIterator]: () => rest };
  }
  const text = head.toString('latin1', 0, 512);
  const format = text.startsWith('PGDMP') ? 'custom' : text.startsWith('toc.dat\0') && 'tar';
  try {
    if (format) yield* loading.unpack(Readable.from(whole()), format);
    else if (unzipped || !text.startsWith('\x1F\x8B')) yield* whole();
    else
      yield* sqlOf(
        loading,
        pipeline(whole, createGunzip({ chunkSize: 2 ** 18 }), () => {}),
        true,
      );
  } catch (error) {
    const isDamage = /^pg_restore: /.test(messageOf(error)) || /^Z_/.test((error as NodeJS.ErrnoException).code ?? '');
    if (!isDamage) throw error;
    throw invalid(
      `The dump cannot be unpacked: ${messageOf(error)}. Make it again as plain SQL, with: pg_dump --file dump.sql URL.`,
    );
  } finally {
    await rest.return?.();
  }
}

function pieceRunner({ client, installVector }: Loading) {
  let copying: { stream: CopyStreamQuery; done: Promise<void> } | undefined;
  let latest = { bare: '', line: 0 };
  let [statements, answered] = [0, 0];
  const databases = new Set<string>();
  const { stream: socket } = client.connection;
  socket.on('data', (bytes: Buffer) => {
    answered += bytes.length;
    if (answered > MOST_ANSWERED) socket.destroy(invalid('A statement of the dump asks for too much output.'));
  });

  async function execute(text: string, bare: string): Promise<void> {
    if (OF_THE_HOST.test(bare)) return;
    try {
      await client.query(text);
    } catch (error) {
      const vector = CREATES_VECTOR.exec(bare);
      if (vector && stateOf(error) === '42501' && (await installVector(vector[1]))) return;
      // A newer version's settings, and what `pg_dump --clean` drops first.
      if (!MAY_MISS.test(bare) || !MISSING.includes(stateOf(error) ?? '')) throw error;
    }
  }

  function obey(command: string, line: number): void {
    if (/^\\(c|connect)\b/.test(command) && databases.add(command).size > 1)
      throw invalid('The dump holds several databases. Dump the one that the app uses with pg_dump.');
    if (!/^\\(c|connect|restrict|unrestrict|encoding|set|echo)\b/.test(command))
      throw invalid(
        `Line ${line} of the dump is a psql command, ${command.slice(0, 40)}, and only SQL can be imported.`,
      );
  }

  async function step(piece: Piece): Promise<void> {
    if (piece.type === 'command') return obey(piece.text, piece.line);
    if (piece.type === 'rows') {
      if (copying && !copying.stream.write(Buffer.from(piece.text, 'latin1')))
        await Promise.race([once(copying.stream, 'drain'), copying.done]);
    } else if (piece.type === 'end of rows') {
      copying?.stream.end();
      await copying?.done;
    } else {
      [latest, answered] = [piece, 0];
      statements++;
      const text = new TextDecoder('utf-8', { fatal: true }).decode(Buffer.from(piece.text, 'latin1'));
      if (piece.type === 'statement') return execute(text, piece.bare);
      const stream = client.query(copyFrom(text));
      copying = { stream, done: finished(stream) };
      copying.done.catch(() => {});
    }
  }

  return {
    statements: () => statements,
    run: (piece: Piece) =>
      step(piece).catch((error) => {
        if (error.code === 'ERR_ENCODING_INVALID_ENCODED_DATA')
          throw invalid(`Line ${latest.line} of the dump is not UTF-8. Make it again with pg_dump --encoding=UTF8.`);
        if (!stateOf(error)) throw error;
        const statement = Buffer.from(latest.bare.slice(0, 80), 'latin1');
        throw invalid(`Line ${latest.line} of the dump (${statement}) failed: ${messageOf(error)}.`);
      }),
  };
}
