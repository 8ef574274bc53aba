import fc from 'fast-check';
import { expect, test } from 'vitest';
import { nextRewrites, proxyEntries } from '../../src/plan/layouts/dev-proxy.js';
import { settingsSchema } from '../../src/plan/settings.js';

const brief = (entries) => entries.map(({ path, rewrite }) => (rewrite ? `${path} ${rewrite}` : path));

test.each([
  [
    `proxy: { '/v1': 'http://localhost:1', "/socket.io": { target: 'ws://localhost:1', ws: true } }`,
    ['/v1', '/socket.io'],
  ],
  [`proxy: { '^/(api|auth)/.*': { target } }`, ['/api', '/auth']],
  [`proxy: { '/api/': backend }`, ['/api']],
  [
    `proxy: {\r\n'/a': { target: env.API, rewrite: p => p.replace(/^\\/a/, "") },\r\n'/b': { target } }`,
    ['/a strip', '/b'],
  ],
  [`proxy: { '/api': { target, rewrite: (p) => p.replace(/^\\/api/, '/api') } }`, ['/api']],
  [`proxy: { '/gh': { target: 'https://api.github.com' }, '/api': 'http://backend:80' }`, ['/api']],
  [`alias: { '/@/': resolve('src') }, routes: { '/blog': { prerender: true } }`, []],
  [`{ "/api/**": { "target": "http://localhost:1", "pathRewrite": { "^/api": "" } } }`, ['/api strip']],
  [`[{ context: ['/api', '/auth'], target: 'http://localhost:1' }]`, ['/api', '/auth']],
  [`app.use('/rest', createProxyMiddleware({ target: 'http://localhost:1' }))`, ['/rest']],
])('%s', (config, expected) => {
  expect(brief(proxyEntries(config))).toEqual(expected);
});

test.each([
  [`'http://localhost:1/v1/:path*'`, ['/v1']],
  [`'http://localhost:1/:path*'`, ['/v1 strip']],
  [`\`\${process.env.API}/v1/:path*\``, ['/v1']],
  [`'/other/:path*'`, []],
  [`'https://example.com/:path*'`, []],
])('a rewrite of Next.js to %s', (destination, expected) => {
  expect(brief(nextRewrites(`return [{ source: '/v1/:path*', destination: ${destination} }];`))).toEqual(expected);
});

test('any config gives only paths that shiponce.json accepts', () => {
  const pattern = fc
    .array(fc.constantFrom('/', '/', 'api', '.', '..', '*', '(', ')', '|', '^', ':', 'é', '\\'))
    .map((all) => all.join(''));
  fc.assert(
    fc.property(pattern, fc.string(), (key, noise) => {
      const config = `${noise} '/${key}': { target }, source: '/${key}', destination: 'http://localhost:1/' }]`;
      for (const { path } of [...proxyEntries(config), ...nextRewrites(config)]) {
        expect(settingsSchema.parse({ path })).toEqual({ path });
      }
    }),
    { seed: 20, numRuns: 500 },
  );
});
