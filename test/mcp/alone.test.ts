import { expect, test } from 'vitest';
import { databaseApp, NOTES, sqlIn } from '../postgres/app.js';
import { hasPostgres } from '../support/postgres.js';
import { testServer } from '../support/server.js';
import { httpAgent } from './agents.js';

/** Lacks a variable, imports a file by the wrong name, and drops a column that holds data. */
function faultyApp() {
  const files = databaseApp('alter table notes drop column if exists tag');
  const checks = `if (!process.env.SESSION_SECRET) throw new Error('Cannot sign cookies');\nrequire('./Greeting.js');`;
  return { ...files, 'server.js': checks + files['server.js'], 'lib/greeting.js': 'console.log("hello")' };
}

/** The agent's next publish, chosen from the words of an answer. It knows nothing of the faults, and has only its files. */
async function mend(text, files, call) {
  const [, base] = /publish with base "(\w+)"/.exec(text);
  const variable = /Call set_env with (\w+)/.exec(text)?.[1];
  if (variable) {
    await call('set_env', { project: 'notes', set: [{ name: variable, value: 'from the user' }] });
    return { base };
  }
  const [, file, line, wrong, right] =
    /Where: (.+):(\d+)\nFix: .* import "(.+?)"\. The source has "(.+?)"/.exec(text) ?? [];
  if (file) {
    const lines = files[file].split('\n');
    return { base, files: { [file]: lines.with(line - 1, lines[line - 1].replace(wrong, right)).join('\n') } };
  }
  // The user is asked, and agrees to lose that column.
  expect(text).toMatch(/drop the column notes\.tag[\s\S]*if the user agrees.*allowDataLoss/);
  return { base, allowDataLoss: true };
}

test.skipIf(!hasPostgres)("an agent takes a faulty app to a working URL from the tools' answers alone", async () => {
  const server = await testServer();
  const { url } = await server.deploy('notes', databaseApp(NOTES));
  await sqlIn(url, `insert into notes (body, tag) values ('kept', 'old')`);
  const { call, finish } = await httpAgent(server);
  const files = faultyApp();

  const met = [];
  let answer = await finish(await call('publish', { project: 'notes', files }));
  while (!answer.live && met.length < 5) {
    met.push(answer.deployment.error.cause ?? answer.deployment.error.code);
    answer = await finish(await call('publish', { project: 'notes', ...(await mend(answer.text, files, call)) }));
  }

  expect(met).toEqual(['data_loss_refused', 'missing_variable', 'missing_module']);
  expect(await sqlIn(answer.url, 'select * from notes')).toEqual([{ id: 1, body: 'kept' }]);
  expect((await call('get_logs', { project: 'notes', runtime: true })).text).toContain('| hello');
});
