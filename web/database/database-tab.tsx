import { useQuery } from '@tanstack/react-query';
import { Database } from 'lucide-react';
import { useState } from 'react';
import { hasCode } from '../../src/clients/sdk/api-error.js';
import type { DatabaseView } from '../../src/contract/databases.js';
import { useSession } from '../session/session.js';
import { Card, Empty } from '../ui/card.js';
import { Loaded } from '../ui/loaded.js';
import { Pager, usePaging } from '../ui/pager.js';
import { count, size } from '../ui/quantities.js';
import './database.css';

type Table = DatabaseView['tables'][number];

const nameOf = ({ schema, name }: Table) => (schema === 'public' ? name : `${schema}.${name}`);

export function DatabaseTab({ project }: { project: string }) {
  const { database } = useSession().client;
  const view = useQuery({ queryKey: ['database', project], queryFn: () => database.get(project), retry: false });
  const [chosen, setChosen] = useState<string>();
  if (hasCode(view.error, 'no_database')) {
    return (
      <Empty icon={<Database />} title="No database">
        <p>
          An app that uses PostgreSQL gets one when it is published, unless it has a <code>DATABASE_URL</code> of its
          own.
        </p>
      </Empty>
    );
  }
  return (
    <Loaded query={view}>
      {({ tables, version, bytes }) => {
        const table =
          tables.find((each) => nameOf(each) === chosen) ??
          tables.find(({ name }) => !/migrations/.test(name)) ??
          tables[0];
        const refresh = (
          <button type="button" onClick={() => view.refetch()}>
            Refresh
          </button>
        );
        return (
          <Card
            title="Database"
            about={`PostgreSQL ${version}, ${size(bytes)}, ${count(tables.length, 'table')}`}
            aside={refresh}
          >
            <nav className="row database-tables" aria-label="Tables">
              {tables.map((each) => (
                <button
                  key={nameOf(each)}
                  type="button"
                  aria-pressed={each === table}
                  onClick={() => setChosen(nameOf(each))}
                >
                  {nameOf(each)}{' '}
                  <span className="muted">{`${each.estimated ? 'about ' : ''}${count(each.rows, 'row')}`}</span>
                </button>
              ))}
            </nav>
            {table && <Rows project={project} table={table} readAt={view.dataUpdatedAt} />}
          </Card>
        );
      }}
    </Loaded>
  );
}

function Rows({ project, table, readAt }: { project: string; table: Table; readAt: number }) {
  const { database } = useSession().client;
  const paging = usePaging(nameOf(table));
  const asked = { schema: table.schema, table: table.name, cursor: paging.cursor };
  const page = useQuery({
    queryKey: ['rows', project, asked, readAt],
    queryFn: () => database.rows(project, asked),
    retry: false,
  });
  return (
    <Loaded query={page}>
      {({ columns, rows, nextCursor }) => (
        <>
          <div className="database-rows">
            <table aria-label={`Rows of ${nameOf(table)}`}>
              <thead>
                <tr>
                  {columns.map((column) => (
                    <th key={column} scope="col">
                      {column} <span className="muted">{table.columns.find(({ name }) => name === column)?.type}</span>
                    </th>
                  ))}
                </tr>
              </thead>
              <tbody>
                {[...rows.entries()].map(([place, row]) => (
                  <tr key={place}>
                    {columns.map((column, index) => (
                      <td key={column} title={row[index] ?? undefined}>
                        {row[index] ?? <i className="muted">null</i>}
                      </td>
                    ))}
                  </tr>
                ))}
              </tbody>
            </table>
          </div>
          {rows.length === 0 && <p className="muted">No rows.</p>}
          <Pager paging={paging} next={nextCursor} />
        </>
      )}
    </Loaded>
  );
}
