import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cliUser } from '../../support/cli.js';
import { folder } from '../../support/folders.js';
import { fastapi } from './apps.js';

test('plan prints each service with no server, and writes a Dockerfile but never over one', async () => {
  const app = folder({
    'frontend/index.html': '',
    'backend/main.py': fastapi(),
    'backend/requirements.txt': Buffer.from('\uFEFFfastapi\r\n', 'utf16le'),
  });
  const shiponce = cliUser();
  const { stdout } = await shiponce(['plan', app]);
  expect(stdout).toMatch(/^web\n +type +site\n.*^api\n.*pip install -r requirements.txt.*start +uvicorn main:app/ms);

  expect((await shiponce(['plan', app, '--dockerfile', 'api.Dockerfile'])).exitCode).toBe(0);
  expect(readFileSync(join(app, 'api.Dockerfile'), 'utf8')).toMatch(
    /^FROM python:3.12 AS build.*^FROM python:3.12-slim/ms,
  );
  const again = await shiponce(['plan', app, '--dockerfile', 'api.Dockerfile']);
  expect(again).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('is there already') });
});
