import { LogOut } from 'lucide-react';
import { isWithin } from '../../src/contract/preview-names.js';
import { AccountsPage } from '../account/accounts-page.js';
import { RegistriesPage } from '../account/registries-page.js';
import { TokensPage } from '../account/tokens-page.js';
import { UsagePage } from '../account/usage-page.js';
import { WebhooksPage } from '../account/webhooks-page.js';
import { ProjectPage } from '../projects/project-page.js';
import { ProjectsPage } from '../projects/projects-page.js';
import { useSession } from '../session/session.js';
import { setToken } from '../session/token.js';
import { Brand } from './brand.js';
import { Links, NoSuchPage, Page } from './page.js';
import { pathTo, useRoute } from './route.js';
import { ThemeButton } from './theme-button.js';

const SECTIONS = [
  { path: 'projects', label: 'Projects', View: ProjectsPage },
  { path: 'tokens', label: 'Tokens', View: TokensPage },
  { path: 'webhooks', label: 'Webhooks', View: WebhooksPage },
  { path: 'registries', label: 'Registries', View: RegistriesPage },
  { path: 'usage', label: 'Usage', View: UsagePage },
  { path: 'accounts', label: 'Accounts', View: AccountsPage, admin: true },
];

export function Workspace() {
  const { account, token } = useSession().me;
  const [section = 'projects', name = token.project, ...rest] = useRoute();
  const sections = token.project ? [] : SECTIONS.filter(({ admin }) => account.admin || !admin);
  const View = sections.find(({ path }) => path === section)?.View ?? Lost;
  const inScope = !token.project || isWithin(name ?? '', token.project);
  return (
    <>
      <header className="topbar">
        <div>
          <Brand />
          {sections.length > 0 && (
            <nav aria-label="Workspace">
              <Links
                links={sections.map(({ path, label }) => ({ href: pathTo(path), label }))}
                current={pathTo(section)}
              />
            </nav>
          )}
          <div className="session">
            <span className="muted who">{account.name}</span>
            <ThemeButton />
            <button
              type="button"
              className="plain"
              aria-label="Sign out"
              title="Sign out"
              onClick={() => setToken(null)}
            >
              <LogOut />
            </button>
          </div>
        </div>
      </header>
      {section === 'projects' && name && inScope ? <ProjectPage key={name} name={name} route={rest} /> : <View />}
    </>
  );
}

function Lost() {
  return (
    <Page title="Not found">
      <NoSuchPage />
    </Page>
  );
}
