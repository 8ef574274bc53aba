import type { Project } from '../../src/clients/sdk/index.js';
import { hasProcess, roleOf } from '../../src/contract/service-text.js';
import { useSession } from '../session/session.js';
import { mustShip } from '../settings/must-ship.js';
import { pathTo } from '../shell/route.js';
import { Card } from '../ui/card.js';
import { DialogButton } from '../ui/dialog-button.js';
import { Notice } from '../ui/notice.js';
import { StateBadge } from './status.js';

export function ServicesCard({ project }: { project: Project }) {
  const { name, services } = project;
  const all = services.filter(hasProcess).length > 1 && <Restart project={project} />;
  return (
    <Card title="Services" about={project.live ? 'The parts of the live release.' : 'Nothing is live.'} aside={all}>
      <ul className="list" aria-label="Services">
        {services.map((service) => (
          <li key={service.name}>
            <p className="row grow">
              <strong>{service.name}</strong>
              <StateBadge state={service.state} />
              <span className="muted">{roleOf(service)}</span>
            </p>
            {hasProcess(service) && (
              <div className="row">
                <a href={pathTo('projects', name, 'logs', service.name)} aria-label={`Output of ${service.name}`}>
                  Output
                </a>
                <Restart project={project} service={service.name} />
              </div>
            )}
          </li>
        ))}
      </ul>
    </Card>
  );
}

function Restart({ project: { name, running }, service }: { project: Project; service?: string }) {
  const { client } = useSession();
  return (
    <DialogButton
      label={service ? 'Restart' : 'Restart all'}
      title={`Restart ${service ?? name}?`}
      onSubmit={() => mustShip(client.restart(name, { service }))}
    >
      <p>It starts again from the live files. If variables have changed, every service restarts with the new values.</p>
      {running && running.kind !== 'restart' && (
        <Notice tone="busy">This takes effect once the running deployment has ended.</Notice>
      )}
    </DialogButton>
  );
}
