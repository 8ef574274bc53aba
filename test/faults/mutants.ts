import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const ROOT = join(import.meta.dirname, '../..');

/** Faults that the checker must find: edits to the built JavaScript, and the rule that each one breaks. */
export const MUTANTS = {
  // A worker's writes no longer ask whether the claim is still its own.
  'no-fence': {
    breaks: 'only the owner of the claim promotes',
    edits: [
      ['claim/lease.js', /eb\.and\(this\.#mine\)/g, 'eb("id", "=", this.#mine.id)'],
      // A claim with no owner gets no heartbeat, or a constraint would stand in for the fence.
      [
        'claim/lease.js',
        /\{ heartbeat_at: tx\.now \}/g,
        '(eb) => ({ heartbeat_at: eb.case().when("owner", "is not", null).then(tx.now).end() })',
      ],
    ],
  },
  // The project is read with no lock, and the claim is written if that read found it free.
  'read-then-write': {
    breaks: 'a claim passes on only when its deployment ends',
    edits: [
      [
        'projects/create.js',
        /await lockOrInsert\(/g,
        'await (await import("./rows.js")).findProject(tx, ref).then((row) => [row], () => undefined) ?? await lockOrInsert(',
      ],
      ['claim/admit.js', /grantClaim\(tx, \{/g, 'grantClaim(tx, { free: Number(project.claim_id === null),'],
      ['claim/grant.js', /leaseMs \}\) =>/g, 'leaseMs, free }) =>'],
      ['claim/grant.js', /\(claim_id is null or/g, `($\{free} = 1 or`],
      // Numbers stay unique, or a constraint would refuse the second winner.
      [
        'claim/admit.js',
        /project\.last_number \+ 1/g,
        `(await tx.db.updateTable("projects").set((eb) => ({ last_number: eb("last_number", "+", 1) }))
          .where("id", "=", project.id).returningAll().executeTakeFirstOrThrow()).last_number`,
      ],
    ],
  },
};

/** Copies a build into a folder, edits the copy and returns its path. */
export function mutate(build, { edits }, directory) {
  const copy = join(directory, 'dist');
  cpSync(build, copy, { recursive: true });
  for (const name of ['package.json', 'node_modules']) symlinkSync(join(ROOT, name), join(directory, name));
  for (const [file, pattern, replacement] of edits) {
    const code = readFileSync(join(copy, file), 'utf8');
    if (!code.match(pattern)) throw new Error(`The mutation no longer applies: ${file} has no ${pattern}.`);
    writeFileSync(join(copy, file), code.replace(pattern, replacement));
  }
  return copy;
}
