import { onTestFinished } from 'vitest';
import { openDatabase } from '../../src/database/open.js';
import { startDatabaseProxy } from '../support/database-proxy.js';
import { emptyDatabase } from '../support/databases.js';

/** An empty PostgreSQL database, which each user reaches over a `network` of its own. */
export async function databaseBehindProxies() {
  const url = await emptyDatabase('postgres');

  async function addNetwork() {
    const network = await startDatabaseProxy(url);
    onTestFinished(network.stop);
    return network;
  }

  /** `connect` is given the URL, and returns something with a `close`. */
  async function open(connect = openDatabase) {
    const network = await addNetwork();
    const opened = await connect(network.url);
    onTestFinished(() => {
      network.mend();
      return opened.close();
    });
    return { ...opened, network };
  }

  return { url, addNetwork, open };
}
