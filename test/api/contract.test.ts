import { expect, test } from 'vitest';
import { publishBody } from '../../src/contract/deployments.js';
import { envPatch } from '../../src/contract/projects.js';
import { webhookBody } from '../../src/contract/webhooks.js';

test.each([
  ['a file named __proto__', publishBody, '{ "source": { "files": { "__proto__": "text" } } }', '__proto__'],
  ['a variable named __proto__', envPatch, '{ "__proto__": "value" }', '__proto__'],
  ["a webhook's misspelt project", webhookBody, '{ "url": "https://example.com", "projet": "shop" }', 'projet'],
])('%s is refused by name, and not dropped', (_what, schema, json, name) => {
  expect(schema.safeParse(JSON.parse(json)).error.issues[0].message).toContain(name);
});
