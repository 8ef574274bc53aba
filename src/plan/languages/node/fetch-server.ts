import { shellWord } from '../../../files/shell-word.js';

/** The library that answers Node's requests with a `fetch` handler. It has another name, as the app may need another version. */
export const FETCH_SERVER_PACKAGE = { 'shiponce-srvx': 'npm:srvx@1' };

const PROGRAM = `
import { existsSync } from "node:fs";
const entries = process.argv.slice(1);
const entry = entries.find(existsSync);
if (!entry) throw new Error("The build made none of " + entries.join(", ") + ". Set start in shiponce.json.");
const { default: app } = await import("./" + entry);
if (app?.fetch) {
  const { serve } = await import("shiponce-srvx");
  const { staticMiddleware } = await import("shiponce-srvx/static");
  const dir = ["client", "public"].map((name) => entry.split("/")[0] + "/" + name).find(existsSync);
  const context = { waitUntil: (work) => work.catch(console.error), passThroughOnException() {} };
  serve({
    trustProxy: true,
    middleware: dir ? [staticMiddleware({ dir })] : [],
    fetch: (request) => app.fetch(request, process.env, context),
  });
}`;

/**
 * The command that runs the first of these files that a build has made. One that listens by itself is only loaded. One
 * that exports a `fetch` handler, as for Cloudflare Workers, is served together with the static files beside it.
 */
export const fetchServerOf = (entries: string[]) =>
  `node --input-type=module -e ${shellWord(PROGRAM.replace(/\n */g, ' '))} ${entries.join(' ')}`;
