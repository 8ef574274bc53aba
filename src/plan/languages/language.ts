import type { RuntimeName } from '../../contract/release.js';
import type { Warning } from '../../contract/warnings.js';
import type { Service } from '../../releases/service.js';
import type { Recipe } from '../plan.js';
import type { ServiceSettings } from '../settings.js';
import type { SourceFiles } from '../source-files.js';

/** One way to build and run a folder. To add one, write it and put it in `languages.ts`. */
export interface Language {
  /** Names of files that mark a folder as a project of its own. */
  manifests: string[];
  /** Undefined if the folder is not of this language. */
  plan(folder: Folder): Promise<FolderPlan | undefined>;
}

/** The folder of one service. */
export interface Folder {
  files: SourceFiles;
  /** The source without the folders of other services that lie inside this one. Tell what the folder is from these. */
  own: SourceFiles;
  root: string;
  settings: ServiceSettings;
  /** Another web service runs a server in this folder, so this one is the folder's site if it has one. */
  hasOtherServer?: boolean;
  /** Another web service is the site of this folder, so this one need not build it. */
  hasOtherSite?: boolean;
  runtime: RuntimeName;
  /** Takes what was chosen and why. */
  notes: string[];
}

export interface FolderPlan extends Pick<Service, 'start' | 'releaseCommand' | 'launcher' | 'readsPort'> {
  recipe: Recipe;
  isSite?: boolean;
  /** Set if it is plainly a front end, which makes pages, or a back end, which listens for requests. */
  role?: 'front' | 'back';
  /** Its program surely listens for nothing, as with a chat bot. */
  isWorker?: boolean;
  /** What `start` comes down to, to tell whether two services run the same program. */
  program?: string;
  /** The text of every command that its build and start lead to. */
  commands?: string[];
  /** Other folders that it depends on. */
  uses?: string[];
  warnings?: Warning[];
}
