import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { launchChromium } from '../support/browser.js';
import { folder } from '../support/folders.js';

/** One browser for the suite. The result gives a fresh profile, whose tabs share storage and connections. */
export function browserProfiles() {
  const shared = {};
  beforeAll(async () => {
    shared.browser = await launchChromium();
  });
  afterAll(() => shared.browser.close());
  return async (options = {}) => {
    const profile = await shared.browser.newContext({ reducedMotion: 'reduce', ...options });
    const crashes = [];
    profile.setDefaultTimeout(60_000);
    profile.on('weberror', (crash) => crashes.push(crash.error().message));
    onTestFinished(async ({ task }) => {
      if (task.result?.state === 'fail') {
        for (const tab of profile.pages()) console.error(tab.url(), await tab.innerText('body'));
      }
      await profile.close();
      expect(crashes).toEqual([]);
    });
    return profile;
  };
}

/** A tab signed in by the link that `serve` prints, at this page of the workspace. */
export async function openTab(profile, { url, token }, path = '') {
  const tab = await profile.newPage();
  await tab.goto(`${url}/#token=${token}`);
  await button(tab, 'Sign out').waitFor();
  if (path) await tab.goto(`${url}/#/${path}`);
  return tab;
}

export const button = (within, name) => within.getByRole('button', { name, exact: true });
export const link = (within, name) => within.getByRole('link', { name, exact: true });
export const sees = (within, text) => within.getByText(text).filter({ visible: true }).first().waitFor();
export const row = (tab, text) => tab.getByRole('listitem').filter({ hasText: text, visible: true });

export async function choose(tab, label, paths) {
  // Chromium lists a folder only for the tab in front.
  await tab.bringToFront();
  await button(tab, label).locator('+ input').setInputFiles(paths);
}

export const chooseFolder = (tab, files) => choose(tab, 'Choose folder', folder(files));

export async function publishFolder(tab, files) {
  await chooseFolder(tab, files);
  await button(tab, 'Publish').click();
}

/** Drags a file or folder from the disk onto the drop zone. */
export async function drop(tab, path) {
  const { x, y } = await tab.getByRole('group', { name: 'Files' }).boundingBox();
  const devtools = await tab.context().newCDPSession(tab);
  const data = { items: [], files: [path], dragOperationsMask: 1 };
  for (const type of ['dragEnter', 'dragOver', 'drop']) {
    await devtools.send('Input.dispatchDragEvent', { type, x: x + 20, y: y + 20, data });
  }
}

/** Presses a button that asks first, fills the dialog's fields by label, and confirms. */
export async function confirm(within, name, fields = {}) {
  await button(within, name).click();
  const dialog = within.getByRole('dialog');
  for (const [label, value] of Object.entries(fields)) await dialog.getByLabel(label, { exact: true }).fill(value);
  await dialog.locator('[type=submit]').click();
  await dialog.waitFor({ state: 'detached' });
}

/** Gives the text of every alert that the tab has shown from now on, however briefly. */
export async function watchAlerts(tab) {
  const alerts = await tab.evaluateHandle(() => {
    const texts = new Set();
    new MutationObserver(() => {
      for (const alert of document.querySelectorAll('[role=alert]')) texts.add(alert.textContent);
    }).observe(document.body, { subtree: true, childList: true, attributes: true });
    return texts;
  });
  return () => alerts.evaluate((texts) => [...texts]);
}

export const historyOf = async (server, project) =>
  (await server.api('GET', `/v1/projects/${project}/deployments`)).body.deployments;
