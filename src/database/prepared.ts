import type { Compilable, CompiledQuery } from 'kysely';
import type { Queries } from './database.js';

class Slot {
  constructor(readonly name: string) {}
}

/**
 * A query that is built once for each database, for paths where building costs as much as running. `build` sees
 * stand-ins for the values, so it may only place them in the query, and every call must pass the same names.
 */
export function prepared<Values extends object, Row>(build: (queries: Queries, values: Values) => Compilable<Row>) {
  // A database and its transactions share one clock expression.
  const byDatabase = new WeakMap<Queries['now'], CompiledQuery<Row>>();
  return async (queries: Queries, values: Values): Promise<Row[]> => {
    let query = byDatabase.get(queries.now);
    if (!query) {
      const slots = Object.keys(values).map((name) => [name, new Slot(name)]);
      query = build(queries, Object.fromEntries(slots)).compile();
      byDatabase.set(queries.now, query);
    }
    const parameters = query.parameters.map((value) =>
      value instanceof Slot ? values[value.name as keyof Values] : value,
    );
    return (await queries.db.executeQuery<Row>({ ...query, parameters })).rows;
  };
}
