import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Rocket, Search } from 'lucide-react';
import { useState } from 'react';
import type { Project } from '../../src/clients/sdk/index.js';
import { LIVE, useSession } from '../session/session.js';
import { Page } from '../shell/page.js';
import { pathTo } from '../shell/route.js';
import { Empty } from '../ui/card.js';
import { Copyable } from '../ui/copyable.js';
import { Loaded } from '../ui/loaded.js';
import { Pager, usePaging } from '../ui/pager.js';
import { SiteLink } from '../ui/site-link.js';
import { useSettled } from '../ui/use-settled.js';
import { When } from '../ui/when.js';
import { NewProject, PublishExample } from './new-project.js';
import { ProjectBadges } from './status.js';

export function ProjectsPage() {
  const [typed, setTyped] = useState('');
  const search = useSettled(typed.trim());
  const tools = (
    <div className="row tools">
      <input
        className="search"
        type="search"
        aria-label="Search projects"
        placeholder="Search by name"
        maxLength={100}
        value={typed}
        onChange={(event) => setTyped(event.target.value)}
      />
      <NewProject />
    </div>
  );
  return (
    <Page title="Projects" aside={tools}>
      <ProjectList search={search} />
    </Page>
  );
}

function ProjectList({ search }: { search: string }) {
  const { client } = useSession();
  const paging = usePaging(search);
  const { cursor } = paging;
  const page = useQuery({
    ...LIVE,
    queryKey: ['projects', search, cursor],
    queryFn: async ({ signal }) => ({
      search,
      ...(await client.projects.list({ search: search || undefined, cursor, limit: 25, signal })),
    }),
    placeholderData: keepPreviousData,
  });
  return (
    <Loaded query={page}>
      {({ projects, nextCursor, search }) => (
        <>
          {projects.length > 0 && (
            <ul className="list card" aria-label="Projects">
              {projects.map((project) => (
                <ProjectRow key={project.name} project={project} />
              ))}
            </ul>
          )}
          {projects.length === 0 && (search || cursor ? <NoMatch /> : <Welcome />)}
          <Pager paging={paging} next={nextCursor} />
        </>
      )}
    </Loaded>
  );
}

function ProjectRow({ project }: { project: Project }) {
  const { name, url, live, latest } = project;
  const letters = [...name];
  const hue = letters.reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 360, 0);
  return (
    <li className="project-row">
      <span className="monogram" style={{ '--hue': hue } as object} aria-hidden>
        {letters[0]?.toUpperCase()}
      </span>
      <div className="grow">
        <a className="name" href={pathTo('projects', name)}>
          {name}
        </a>
        <p className="muted">{url && live ? <SiteLink url={url} /> : 'Not published'}</p>
      </div>
      <ProjectBadges project={project} />
      <span className="when wide-only">
        <When time={latest?.createdAt ?? project.createdAt} />
      </span>
    </li>
  );
}

function NoMatch() {
  return (
    <Empty icon={<Search />} title="No project matches">
      <p>Try another part of its name.</p>
    </Empty>
  );
}

function Welcome() {
  return (
    <Empty icon={<Rocket />} title="Publish your first project">
      <p>A static site, a Node app or a Dockerfile gets a link of its own. See it happen with a small example page.</p>
      <PublishExample />
      <p>Or, in your app's folder:</p>
      <Copyable text="shiponce publish" />
    </Empty>
  );
}
