import { execa } from 'execa';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { chooseService, commandIn } from '../../src/runs/command.js';
import { KeptOutput } from '../../src/runs/output.js';

test('kept output is masked and bounded, wherever the writes are cut', () => {
  fc.assert(
    fc.property(fc.integer({ min: 0, max: 12_000 }), fc.integer({ min: 7, max: 70_000 }), (lines, step) => {
      const text = `first\n${'a very-secret-value 🙂\n'.repeat(lines)}last`;
      const kept = new KeptOutput({ KEY: 'very-secret-value' });
      for (let at = 0; at < text.length; at += step) kept.write(text.slice(at, at + step));
      kept.end();
      expect(kept.text).toMatch(/^first\n.*last\n$/s);
      expect(kept.text).not.toContain('secret');
      expect(kept.text.length).toBeLessThan(65_600);
      expect(kept.text.includes('left out')).toBe(kept.length > 65_536);
    }),
    { seed: 1, numRuns: 20 },
  );
});

test('a release with no launcher gives a command the PATH and variables of its start script', async () => {
  const script = 'export PATH="$PWD/node_modules/.bin:$PATH" INIT_CWD="$PWD"\nexec node server.js';
  const start = { argv: ['sh', '-c', script], cwd: 'api', env: { NODE_ENV: 'production' } };
  const { argv, ...rest } = commandIn({ start }, ['printenv', 'PATH']);
  expect(rest).toEqual({ cwd: 'api', env: start.env, label: 'printenv PATH' });
  expect((await execa(argv[0], argv.slice(1), { cwd: '/usr' })).stdout).toMatch(/^\/usr\/node_modules\/.bin:/);
  expect(commandIn({}, ['ls']).argv).toEqual(['ls']);
});

test('a command goes to the server, and is not guessed a place among servers that differ', () => {
  const service = (name, type, more = {}) => ({ name, type, root: '', artifact: { id: 'a' }, ...more });
  const [site, api, mailer] = [
    service('site', 'web', { site: {} }),
    service('api', 'web'),
    service('mailer', 'worker'),
  ];
  expect(chooseService([site, mailer, api], undefined)).toBe(api);
  expect(chooseService([site, service('db', 'private'), mailer], undefined)).toBe(mailer);
  expect(() => chooseService([api, service('admin', 'web', { root: 'admin' })], undefined)).toThrow('api, admin');
  expect(() => chooseService([site, api], 'site')).toThrow('only static files');
});
