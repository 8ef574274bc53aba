import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SqlScript } from '../../src/files/sql-script.js';

const awkward = fc.string({ unit: fc.constantFrom(...`;'"\\$-/*()\n\r .eé`, '$$', '\\.\n', 'end', 'from stdin') });
const term = fc.oneof(
  awkward.map((text) => `'${text.replaceAll("'", "''")}'`),
  awkward.map((text) => `E'${text.replaceAll('\\', '\\\\').replaceAll("'", "\\'")}'`),
  awkward.map((text) => `"${text.replaceAll('"', '""')}"`),
  awkward.map((text) => `$tag$${text}$tag$`),
  awkward.map((text) => `/* /* ${text.replace(/[*/]/g, '')} */ ; */`),
  awkward.map((text) => `-- ${text.replaceAll('\n', '')}\n`),
  fc.constantFrom('(a; b)', 'a$b$', '$1', 'begin'),
);
const statement = fc.oneof(
  fc.array(term).map((terms) => ({ text: ['select', ...terms].join(' ') })),
  fc.constant({ text: 'create function f() returns int begin atomic select case when a then 1 end; select 2; end' }),
  fc.array(awkward).map((rows) => ({
    text: 'COPY t (a) FROM stdin',
    rows: rows.map((row) => `${JSON.stringify(row).slice(1, -1)}\n`).join(''),
  })),
);

test('statements come out as they went in, wherever the text is cut', () => {
  const property = fc.property(fc.array(statement), fc.integer({ min: 1, max: 40 }), (statements, step) => {
    const whole = statements.map(({ text, rows }) => `${text};\n${rows === undefined ? '' : `${rows}\\.\n`}`).join('');
    const script = new SqlScript();
    const found = [];
    for (let at = 0; at < whole.length; at += step) {
      for (const { type, text } of script.write(whole.slice(at, at + step))) {
        if (type === 'rows') found.at(-1).rows += text;
        else if (text) found.push(type === 'copy' ? { text, rows: '' } : { text });
      }
    }
    expect([found, script.end(), script.isOpen]).toEqual([statements, [], false]);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('a script that stops inside a string, a comment or rows is open at its end', () => {
  for (const text of ["select 'a", 'select $$a', '/* a', 'copy t from stdin;\n1']) {
    const script = new SqlScript();
    script.write(text);
    script.end();
    expect(script.isOpen, text).toBe(true);
  }
});
