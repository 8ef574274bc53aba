import { resolve } from 'node:path';
import envPaths from 'env-paths';

export function dataDirOf(env: NodeJS.ProcessEnv): string {
  return resolve(env.SHIPONCE_DATA_DIR || envPaths('shiponce', { suffix: '' }).data);
}
