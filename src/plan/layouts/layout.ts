import type { RuntimeName } from '../../contract/release.js';
import type { Warning } from '../../contract/warnings.js';
import type { Services } from '../settings.js';
import type { SourceFiles } from '../source-files.js';

export interface Layout {
  /** What shiponce.json would have to say. */
  services: Services;
  notes: string[];
  warnings: Warning[];
}

export interface Search {
  files: SourceFiles;
  runtime: RuntimeName;
  envNames: string[];
}
