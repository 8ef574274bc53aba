import { expect, test } from 'vitest';
import { testServer } from '../../support/server.js';
import { goLive } from './live.js';

test('PHP runs its pages, and serves no source, settings or dotfile', async () => {
  const secrets = [
    '.git-credentials',
    'lib/.env.local',
    'config.inc',
    'index.php.bak',
    'data.json',
    'notes.sql',
    'private/page.html',
  ];
  const { get } = await goLive(await testServer(), 'php', {
    'index.php': '<?php echo "home " . $_SERVER["REQUEST_URI"];',
    'about.php': '<?php /* SECRET */ echo 1 + 1;',
    'LOUD.PHP': '<?php /* SECRET */',
    'broken.php': '<?php throw new Exception("SECRET");',
    'style.css': 'p{}',
    'private/.htaccess': 'Require all denied',
    ...Object.fromEntries(secrets.map((path) => [path, 'SECRET'])),
  });
  expect(await Promise.all(['/', '/about.php', '/style.css', '/posts/a.b'].map(get))).toEqual([
    'home /',
    '2',
    'p{}',
    'home /posts/a.b',
  ]);
  const odd = [
    'about.php/',
    'about.php%00.css',
    'about.ph%70',
    'LOUD.PHP',
    'broken.php',
    'data.json/x.css',
    '%2egit-credentials',
  ];
  for (const path of [...secrets, ...odd]) expect(await get(`/${path}`), path).not.toContain('SECRET');
});
