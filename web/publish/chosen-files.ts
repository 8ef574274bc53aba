import type { FileSupply } from '../../src/clients/react/index.js';
import { selectFiles } from '../../src/clients/sdk/upload.js';
import { isUnwanted } from '../../src/files/left-out.js';
import { BUILD_ENV_FILES } from '../../src/files/public-env.js';
import { count, size } from '../ui/quantities.js';

export interface Choice {
  name: string;
  summary: string;
  notes: string[];
  files: FileSupply;
}

type Listing = { path: string; file: Blob }[];

const ARCHIVE = /\.(zip|tar|tgz|tar\.gz)$/i;

/** Files from a file chooser. The browser lists a folder once, when it is chosen. */
export async function pickedFiles(files: File[]): Promise<Choice> {
  const [first] = files;
  if (first && files.length === 1 && !first.webkitRelativePath && ARCHIVE.test(first.name)) {
    return { name: first.name, summary: `Archive · ${size(first.size)}`, notes: [], files: first };
  }
  const listing = files.map((file) => ({ path: file.webkitRelativePath || file.name, file }));
  return describe(listing, listing);
}

/** A dropped folder is read again at each publish, so that edits go out without another drop. */
export async function droppedFiles(drop: DataTransfer): Promise<Choice> {
  const entries = [...drop.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (!entries.some((entry) => entry.isDirectory)) return pickedFiles([...drop.files]);
  const read = () => walk(entries, false);
  return describe(await read(), read);
}

async function describe(listing: Listing, files: FileSupply): Promise<Choice> {
  const selection = await selectFiles(listing);
  if (selection.files.length === 0) {
    throw new Error(
      'There is nothing to publish in it. Choose a folder with an index.html, a package.json or a Dockerfile.',
    );
  }
  const [name, ...others] = new Set(listing.map(({ path }) => path.split('/')[0]));
  const bytes = selection.files.reduce((sum, { content }) => sum + content.size, 0);
  return {
    name: others.length > 0 ? `${name} and ${others.length} more` : (name ?? ''),
    summary: `${count(selection.files.length, 'file')} · ${size(bytes)}`,
    notes: selection.notes,
    files,
  };
}

/** Only a `.shiponceignore` can ask for the likes of `node_modules`, so without one they are named but not entered. */
async function walk(entries: FileSystemEntry[], ruledAbove: boolean): Promise<Listing> {
  const ruled = ruledAbove || entries.some(({ name }) => name === '.shiponceignore');
  const found = entries.map(async (entry): Promise<Listing> => {
    const path = entry.fullPath.slice(1);
    const isRead = entry.isFile && BUILD_ENV_FILES.includes(entry.name);
    if (!ruled && isUnwanted(entry.name) && !isRead) return [{ path, file: new Blob() }];
    if (entry.isDirectory) return walk(await childrenOf(entry as FileSystemDirectoryEntry), ruled);
    return [{ path, file: await new Promise<File>((...settle) => (entry as FileSystemFileEntry).file(...settle)) }];
  });
  return (await Promise.all(found)).flat();
}

async function childrenOf(folder: FileSystemDirectoryEntry): Promise<FileSystemEntry[]> {
  const reader = folder.createReader();
  const children: FileSystemEntry[] = [];
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((...settle) => reader.readEntries(...settle));
    if (batch.length === 0) return children;
    children.push(...batch);
  }
}
