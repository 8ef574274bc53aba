import { execa } from 'execa';
import { chromium } from 'playwright-core';
import { DEEP, LINK } from './projects.js';

export async function openBrowser() {
  const { stdout: executablePath } = await execa('sh', ['-c', 'command -v chromium']);
  return chromium.launch({ executablePath, args: ['--disable-background-networking', '--disable-component-update'] });
}

/** Opens the app, follows its link and reloads there. Throws on a missing text, a script error or a failed request. */
export async function tour(browser, url, heading) {
  const page = await browser.newPage();
  const faults = [];
  const isOurs = (address) => new URL(address).host === new URL(url).host;
  await page.route(
    (address) => !isOurs(address),
    (route) => route.abort(),
  );
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('response', (response) => {
    if (response.status() >= 400 && !response.url().endsWith('/favicon.ico'))
      faults.push(`${response.status()} ${response.url()}`);
  });
  try {
    await page.goto(url);
    await page.getByText(heading).first().waitFor();
    await page.getByRole('link', { name: LINK }).click();
    await page.waitForURL(/\/deep\/page/);
    await page.getByText(DEEP).first().waitFor();
    await page.reload();
    await page.getByText(DEEP).first().waitFor();
  } catch (error) {
    faults.push(error.message);
  } finally {
    await page.close();
  }
  if (faults.length > 0) throw new Error(faults.join('\n'));
}
