import fs from 'node:fs';
import { unlessGone } from './entries.js';

// The layout is that of https://www.sqlite.org/fileformat.html#the_write_ahead_log
const HEADER_BYTES = 32;
const FRAME_HEADER_BYTES = 24;
const MAGIC = [0x377f0682, 0x377f0683];
const POLL_MS = 2;
const MOST_PATCH_BYTES = 256 * 2 ** 20;

/**
 * Tells which pages of an SQLite database in WAL mode have changed, by reading its log. It takes no lock, so the app
 * never waits for it. Every page that is written to the database was in the log first.
 *
 * SQLite starts the log over now and then, with a new salt, and overwrites it from the front. So the end of the last
 * round can be read for a while longer. Where it cannot, the trail is `lost`, and the whole file has to be compared.
 */
export class SqliteLog {
  lost = false;
  /** Changed pages of the database, by their offset in it. */
  readonly patches = new Map<number, Buffer>();
  readonly #timer = setInterval(() => this.poll(), POLL_MS);
  readonly #pageBytes: number;
  #salt: bigint;
  /** The end of the last commit that was read. */
  #committed = HEADER_BYTES;
  /** Pages of this round, which may reach the database at any time. */
  #current = new Set<number>();
  /** Pages of earlier rounds, which have reached it. */
  #written = new Set<number>();

  /** Undefined unless the file is such a database, and its log has begun. */
  static follow(database: string | Buffer): SqliteLog | undefined {
    const path = Buffer.concat([Buffer.from(database), Buffer.from('-wal')]);
    const log = unlessGone(() => fs.openSync(path, READ));
    if (log === undefined) return undefined;
    const header = fs.fstatSync(log).isFile() ? readAt(log, 0, HEADER_BYTES) : undefined;
    const isLog = header?.length === HEADER_BYTES && MAGIC.includes(header.readUInt32BE(0));
    const file = isLog && header.readUInt32BE(8) <= 65_536 ? unlessGone(() => fs.openSync(database, READ)) : undefined;
    if (header && file !== undefined) return new SqliteLog(log, file, header);
    fs.closeSync(log);
    return undefined;
  }

  private constructor(
    private readonly log: number,
    private readonly file: number,
    header: Buffer,
  ) {
    this.#pageBytes = header.readUInt32BE(8);
    this.#salt = header.readBigUInt64BE(16);
    this.poll();
  }

  /** How much of the log holds commits. SQLite ignores the rest. */
  get logBytes(): number {
    return this.#committed;
  }

  isOf = ({ ino }: fs.Stats) => fs.fstatSync(this.file).ino === ino;

  poll(): void {
    if (this.lost) return;
    const header = readAt(this.log, 0, HEADER_BYTES);
    if (header.length < HEADER_BYTES || fs.fstatSync(this.log).nlink === 0) {
      this.lost = true;
      return;
    }
    const salt = header.readBigUInt64BE(16);
    const lastCommit = this.#committed - this.#frameBytes;
    const endsWhole = this.#readFrames();
    if (salt === this.#salt) return;

    const isNextRound = BigInt.asUintN(32, (salt >> 32n) - (this.#salt >> 32n)) === 1n;
    this.lost = !isNextRound || !endsWhole || lastCommit < HEADER_BYTES || !this.#frameAt(lastCommit);
    for (const page of this.#current) this.#written.add(page);
    this.#current = new Set();
    this.#salt = salt;
    this.#committed = HEADER_BYTES;
    this.#readFrames();
  }

  /** Reads the changed pages into `patches`. If the app is paused, the copy with them is then exact. */
  collect({ paused }: { paused: boolean }): void {
    this.poll();
    const pages = paused ? new Set([...this.#written, ...this.#current]) : this.#written;
    this.#written = new Set();
    let count = 0;
    for (const page of pages) {
      this.lost ||= this.patches.size * this.#pageBytes > MOST_PATCH_BYTES;
      if (this.lost) return;
      const offset = (page - 1) * this.#pageBytes;
      this.patches.set(offset, readAt(this.file, offset, this.#pageBytes));
      if (!paused && ++count % 256 === 0) this.poll();
    }
  }

  close(): void {
    clearInterval(this.#timer);
    fs.closeSync(this.log);
    fs.closeSync(this.file);
  }

  get #frameBytes(): number {
    return FRAME_HEADER_BYTES + this.#pageBytes;
  }

  /** Reads on from the last commit, as later frames may be rolled back. False if the log was cut off within a frame. */
  #readFrames(): boolean {
    for (let at = this.#committed; ; at += this.#frameBytes) {
      // Read twice, since the first read may have overlapped the write of the frame.
      const frame = this.#frameAt(at) && this.#frameAt(at);
      if (!frame) {
        const { size } = fs.fstatSync(this.log);
        return at === this.#committed && (size === at || size >= at + FRAME_HEADER_BYTES);
      }
      if (frame.readUInt32BE(0) > 0) this.#current.add(frame.readUInt32BE(0));
      if (frame.readUInt32BE(4) > 0) this.#committed = at + this.#frameBytes;
    }
  }

  /** The header of the frame at this offset, if it is of the present round. */
  #frameAt(offset: number): Buffer | undefined {
    const frame = readAt(this.log, offset, FRAME_HEADER_BYTES);
    return frame.length === FRAME_HEADER_BYTES && frame.readBigUInt64BE(8) === this.#salt ? frame : undefined;
  }
}

/** Never through a link, and never waiting on a pipe that the app has put in a file's place. */
export const READ = fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK;

export function readAt(fd: number, offset: number, length: number, buffer = Buffer.allocUnsafe(length)): Buffer {
  return buffer.subarray(0, fs.readSync(fd, buffer, 0, length, offset));
}
