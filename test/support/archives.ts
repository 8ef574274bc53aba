import { crc32, deflateRawSync } from 'node:zlib';
import { Header, Pax } from 'tar';

/** A tar of entries `{ path, body?, type?, linkpath?, mode?, size? }`, however wrong they are. */
export function tarOf(entries) {
  const blocks = entries.flatMap(({ body = '', ...fields }) => {
    const bytes = Buffer.from(body);
    const header = new Header({ type: 'File', mode: 0o644, size: bytes.length, mtime: new Date(0), ...fields });
    const pax = header.encode() ? [new Pax({ path: fields.path, linkpath: fields.linkpath }).encode()] : [];
    return [...pax, header.block, bytes, Buffer.alloc(-bytes.length & 511)];
  });
  return Buffer.concat([...blocks, Buffer.alloc(1024)]);
}

/** A zip of entries `{ path, body?, mode?, flags?, size?, checksum? }`. `path` may be raw bytes. */
export function zipOf(entries) {
  const locals = [];
  const index = [];
  let offset = 0;
  for (const { path, body = '', mode, flags = 0, size, checksum } of entries) {
    const [name, bytes] = [Buffer.from(path), Buffer.from(body)];
    const packed = deflateRawSync(bytes);
    const sizes = u32(0, checksum ?? crc32(bytes), packed.length, size ?? bytes.length);
    const shared = Buffer.concat([u16(20, flags, 8), sizes, u16(name.length, 0)]);
    const attributes = u32((mode ?? 0) * 0x10000, offset);
    index.push(Buffer.concat([u32(0x02014b50), u16(mode ? 0x314 : 0x14), shared, u16(0, 0, 0), attributes, name]));
    locals.push(Buffer.concat([u32(0x04034b50), shared, name, packed]));
    offset += locals.at(-1).length;
  }
  const directory = Buffer.concat(index);
  const end = [u32(0x06054b50), u16(0, 0, entries.length, entries.length), u32(directory.length, offset), u16(0)];
  return Buffer.concat([...locals, directory, ...end]);
}

export const entriesOf = (files) => Object.entries(files).map(([path, body]) => ({ path, body }));

const u16 = (...values) => Buffer.from(Uint16Array.from(values).buffer);
const u32 = (...values) => Buffer.from(Uint32Array.from(values).buffer);
