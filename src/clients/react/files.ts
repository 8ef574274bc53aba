import { ApiError, type Http, type Source } from '../sdk/index.js';
import { selectFiles, type UploadOptions, uploadArchive, uploadFiles } from '../sdk/upload.js';

/** Inline files or a digest as the API takes them, a zip or tar, or the files of a folder. */
export type Files = Source | Blob | { path: string; file: Blob }[];

/** The files, or a function that gathers them at the moment of the click. */
export type FileSupply = Files | (() => Files | Promise<Files>);

/** Uploads what needs it. A folder goes by the CLI's ignore rules, and `notes` say what they left out. */
export async function sourceOf(
  http: Http,
  supply: FileSupply,
  options: UploadOptions,
): Promise<{ source: Source; notes: string[] }> {
  try {
    const files = typeof supply === 'function' ? await supply() : supply;
    if (files instanceof Blob) {
      // `fetch` would report a file that has changed on disk as a network failure.
      await files.slice(0, 1).arrayBuffer();
      const { digest, notes } = await uploadArchive(http, files);
      return { source: { digest }, notes };
    }
    if (!Array.isArray(files)) return { source: files, notes: [] };
    const selection = await selectFiles(files);
    const { digest } = await uploadFiles(http, selection.files, options);
    return { source: { digest }, notes: selection.notes };
  } catch (error) {
    if (!(error instanceof DOMException && /^Not(Readable|Found)Error$/.test(error.name))) throw error;
    throw new ApiError(
      'invalid_options',
      'The files have changed since you chose them. Choose them again, then publish.',
    );
  }
}
