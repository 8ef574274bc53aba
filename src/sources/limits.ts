import type { Config } from '../config/config.js';
import { MB } from '../config/storage.js';
import { ShiponceError } from '../errors/error.js';

export type SourceLimits = Pick<Config, 'maxUploadMb' | 'maxSourceMb' | 'maxSourceFiles'>;

function tooLarge(what: string, setting: string) {
  return new ShiponceError(
    'source_too_large',
    `${what}. Leave out what the app does not need (a folder takes a .shiponceignore), or ask the operator to raise ${setting}.`,
  );
}

export function checkUploadSize({ maxUploadMb }: SourceLimits, bytes: number, what = 'The upload'): void {
  if (bytes > maxUploadMb * MB) throw tooLarge(`${what} is larger than ${maxUploadMb} MB`, 'SHIPONCE_MAX_UPLOAD_MB');
}

export function checkSourceSize({ maxSourceMb }: SourceLimits, bytes: number): void {
  if (bytes > maxSourceMb * MB)
    throw tooLarge(`The files come to more than ${maxSourceMb} MB`, 'SHIPONCE_MAX_SOURCE_MB');
}

export function checkFileCount({ maxSourceFiles }: SourceLimits, count: number): void {
  if (count > maxSourceFiles)
    throw tooLarge(`There are more than ${maxSourceFiles} files`, 'SHIPONCE_MAX_SOURCE_FILES');
}
