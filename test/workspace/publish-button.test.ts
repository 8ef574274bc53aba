import { build } from 'esbuild';
import { createElement } from 'react';
import { renderToString } from 'react-dom/server';
import { describe, expect, test } from 'vitest';
import { PublishButton } from '../../src/clients/react/index.js';
import { newToken } from '../support/accounts.js';
import { hasChromium } from '../support/browser.js';
import { freePort } from '../support/ports.js';
import { testServer } from '../support/server.js';
import { visit } from '../support/visit.js';
import { browserProfiles, button, historyOf, sees } from './tabs.js';

/** An app builder's page, with an editor and a Publish button. */
async function builderPage(props) {
  const contents = `
    import { StrictMode } from 'react';
    import { createRoot } from 'react-dom/client';
    import { PublishButton } from '../../src/clients/react/index.js';
    const files = () => [{ path: 'index.html', file: new Blob([document.querySelector('textarea').value]) }];
    const onResult = ({ outcome }) => { document.title += ' ' + outcome };
    createRoot(document.querySelector('main')).render(
      <StrictMode><PublishButton {...${JSON.stringify(props)}} files={files} onResult={onResult} /></StrictMode>,
    );`;
  const stdin = { contents, loader: 'jsx', resolveDir: import.meta.dirname };
  const { outputFiles } = await build({ stdin, bundle: true, write: false, jsx: 'automatic' });
  return {
    'index.html': '<textarea></textarea><main></main><script src="app.js"></script>',
    'app.js': outputFiles[0].text,
  };
}

test('PublishButton renders on a server', () => {
  const props = { url: 'https://ship.example.com', token: 'token', project: 'shop', files: { files: {} } };
  expect(renderToString(createElement(PublishButton, props))).toContain('data-phase="idle">Publish</button>');
});

describe.skipIf(!hasChromium)('PublishButton on another origin', () => {
  const newProfile = browserProfiles();

  test("publishes with a project's token, once for a double click, and says so when the token is revoked", async () => {
    const port = await freePort();
    const server = await testServer({
      SHIPONCE_GATEWAY_PORT: String(port),
      SHIPONCE_CORS_ORIGINS: `http://builder.localhost:${port}`,
    });
    const { id, token } = await newToken(server, server, { project: 'shop', expiresInSeconds: 3600 });
    const builder = await server.deploy('builder', await builderPage({ url: server.url, token, project: 'shop' }));
    const tab = await (await newProfile()).newPage();
    await tab.goto(builder.url);

    await tab.getByRole('textbox').fill('made in the builder');
    await button(tab, 'Publish').dblclick();
    const url = await tab.getByRole('status').getByRole('link').getAttribute('href');
    expect((await visit(url)).text).toBe('made in the builder');
    await button(tab, 'Publish').click();
    await sees(tab, 'This version is already live.');
    await expect.poll(() => tab.title()).toBe('succeeded already_live');
    expect(await historyOf(server, 'shop')).toHaveLength(1);

    await server.api('DELETE', `/v1/tokens/${id}`);
    await button(tab, 'Publish').click();
    await sees(tab.locator('output[data-phase=refused]'), /token/);
  });
});
