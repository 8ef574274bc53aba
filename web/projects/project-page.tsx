import { useIsMutating, useQueryClient } from '@tanstack/react-query';
import { useEffect } from 'react';
import { type Publishing, usePublish } from '../../src/clients/react/index.js';
import { previewNameOf } from '../../src/contract/preview-names.js';
import { DatabaseTab } from '../database/database-tab.js';
import { DeploymentTab } from '../history/deployment-tab.js';
import { HistoryTab } from '../history/history-tab.js';
import { Warnings } from '../history/warnings.js';
import { LogsTab } from '../logs/logs-tab.js';
import { PreviewsTab } from '../publish/previews-tab.js';
import { PublishTab } from '../publish/publish-tab.js';
import { RunsTab } from '../runs/runs-tab.js';
import { useSession } from '../session/session.js';
import { DomainsTab } from '../settings/domains-tab.js';
import { EnvTab } from '../settings/env-tab.js';
import { SettingsTab } from '../settings/settings-tab.js';
import { Links, NoSuchPage, Page } from '../shell/page.js';
import { pathTo } from '../shell/route.js';
import { SnapshotsTab } from '../snapshots/snapshots-tab.js';
import { Loaded } from '../ui/loaded.js';
import { Notice } from '../ui/notice.js';
import { SiteLink } from '../ui/site-link.js';
import { ErrorsCard, IncidentNotice } from './errors-card.js';
import { ServicesCard } from './services-card.js';
import { ProjectBadges } from './status.js';

const TABS = [
  { path: 'publish', label: 'Publish', beforeFirst: true, onPreview: true },
  { path: 'services', label: 'Services', onPreview: true },
  { path: 'history', label: 'History', onPreview: true },
  { path: 'runs', label: 'Runs', onPreview: true },
  { path: 'database', label: 'Database', onPreview: true },
  { path: 'snapshots', label: 'Snapshots', onPreview: true },
  { path: 'previews', label: 'Previews', beforeFirst: true },
  { path: 'logs', label: 'Logs', onPreview: true },
  { path: 'env', label: 'Environment', beforeFirst: true, onPreview: true },
  { path: 'domains', label: 'Domains' },
  { path: 'settings', label: 'Settings' },
];

export function ProjectPage({ name, route: [tab = 'publish', id] }: { name: string; route: string[] }) {
  const { parent, label: preview } = previewNameOf(name) ?? { parent: name };
  const publishing = usePublish({ ...useSession().connection, project: parent, preview });
  const { project, refusal, reconnecting } = publishing;
  useFreshness(publishing);

  const tabs = TABS.filter(
    ({ beforeFirst, onPreview }) => (project !== null || beforeFirst) && (!preview || onPreview),
  );
  const links = tabs.map(({ path, label }) => ({ href: pathTo('projects', name, path), label }));
  const view = () => {
    if (!tabs.some(({ path }) => path === tab)) return <NoSuchPage />;
    if (tab === 'previews') return <PreviewsTab name={name} publishing={publishing} />;
    if (tab === 'env') return <EnvTab name={name} publishing={publishing} />;
    if (tab === 'publish' || !project) return null;
    if (tab === 'history')
      return id ? <DeploymentTab key={id} id={id} /> : <HistoryTab name={name} publishing={publishing} />;
    if (tab === 'services')
      return (
        <div className="stack">
          <ServicesCard project={project} />
          <ErrorsCard project={project} />
        </div>
      );
    if (tab === 'runs') return <RunsTab project={project} />;
    if (tab === 'database') return <DatabaseTab project={name} />;
    if (tab === 'snapshots') return <SnapshotsTab name={name} publishing={publishing} />;
    if (tab === 'logs') return <LogsTab project={project} service={id} />;
    return tab === 'domains' ? <DomainsTab name={name} /> : <SettingsTab project={project} />;
  };
  const inCard = tab === 'publish' ? publishing.deployment?.id : id;
  const link = project?.url && project.live ? <SiteLink url={project.url} /> : 'Not published';
  return (
    <Page
      title={name}
      about={project === undefined ? '\u00a0' : link}
      badge={project && <ProjectBadges project={{ ...project, latest: publishing.deployment ?? null }} />}
      aside={preview && <a href={pathTo('projects', parent, 'previews')}>All previews of {parent}</a>}
    >
      <nav className="tabs" aria-label="Project">
        <Links links={links} current={pathTo('projects', name, tab)} />
      </nav>
      {reconnecting && <Notice tone="warn">Reconnecting… Whatever the server has accepted carries on.</Notice>}
      {project && tab !== 'services' && <IncidentNotice project={project} />}
      {project?.live && project.live.id !== inCard && (
        <Warnings deployment={project.live} title="Warning about the live version" />
      )}
      <Loaded query={{ data: project, error: refusal ?? null }}>
        {() => (
          <>
            {/* Stays mounted, so that chosen files outlast a look at another tab. */}
            <div hidden={tab !== 'publish'}>
              <PublishTab name={name} publishing={publishing} isPreview={!!preview} />
            </div>
            {view()}
          </>
        )}
      </Loaded>
    </Page>
  );
}

/** The hook and the queries each hear at once of what the other has learnt or changed. */
function useFreshness({ deployment, refusal, refresh, upload }: Publishing) {
  const queries = useQueryClient();
  const changing = useIsMutating() > 0;
  const news = deployment?.finishedAt ?? deployment?.id ?? refusal?.message;
  const uploading = upload !== undefined;
  useEffect(() => {
    if (changing) return () => void refresh();
  }, [changing, refresh]);
  useEffect(() => {
    if (news) void queries.invalidateQueries();
  }, [news, queries]);
  useEffect(() => {
    if (!uploading) return;
    const warn = (event: Event) => event.preventDefault();
    addEventListener('beforeunload', warn);
    return () => removeEventListener('beforeunload', warn);
  }, [uploading]);
}
