import { join } from 'node:path';

/** What `serve` leaves in the data folder, readable by its user alone, so that the CLI there needs no login. */
export interface LocalLogin {
  url: string;
  token: string;
}

export const localLoginPath = (dataDir: string) => join(dataDir, 'local-login.json');
