/** One file of a source, or a symbolic link that is known to resolve inside it. */
export type Entry = { hash: string; size: number; executable?: true } | { link: string };

/** The files of a source or a static release, by NFC path with forward slashes and no leading one. */
export type Manifest = ReadonlyMap<string, Entry>;
