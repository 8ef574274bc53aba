import { Radio } from 'lucide-react';
import { useRef, useState } from 'react';
import { PublishButton, type Publishing } from '../../src/clients/react/index.js';
import { DeploymentCard } from '../history/deployment-card.js';
import { Card, Empty } from '../ui/card.js';
import { ErrorNotice, Notice } from '../ui/notice.js';
import { size } from '../ui/quantities.js';
import type { Choice } from './chosen-files.js';
import { DropZone } from './drop-zone.js';
import { SlugField } from './slug-field.js';

interface PublishTabProps {
  name: string;
  publishing: Publishing;
  isPreview: boolean;
}

export function PublishTab({ name, publishing, isPreview }: PublishTabProps) {
  const progress = useRef<HTMLDivElement>(null);
  // On a phone it lies below the form.
  const reveal = () => progress.current?.scrollIntoView({ block: 'nearest' });
  const { project, refusal, notes } = publishing;
  const [choice, setChoice] = useState<Choice>();
  // Undefined until the user types, so that a rename made elsewhere is not undone.
  const [slug, setSlug] = useState<string>();
  return (
    <div className="columns">
      <Card
        title={project?.live ? 'New version' : 'First version'}
        about={project?.live && 'The live one serves until this is ready.'}
      >
        <form className="stack" onSubmit={(event) => event.preventDefault()}>
          <DropZone choice={choice} uploadNotes={notes} onChoose={setChoice} />
          {!isPreview && (
            <SlugField project={name} current={project?.slug} value={slug ?? project?.slug ?? ''} onChange={setSlug} />
          )}
          <PublishButton
            publishing={publishing}
            files={choice?.files}
            slug={slug || undefined}
            type="submit"
            className="primary"
            quiet
            onAccepted={reveal}
            onResult={({ shipped }) => shipped && setSlug((now) => (now === slug ? undefined : now))}
          />
          <ErrorNotice error={refusal} />
        </form>
      </Card>
      <div ref={progress}>
        <Progress publishing={publishing} />
      </div>
    </div>
  );
}

function Progress({ publishing }: { publishing: Publishing }) {
  const { deployment, project, upload, log, phase, message, answer } = publishing;
  const uploading = upload && (
    <Notice tone="busy">
      Uploading your files… {upload.totalBytes > 0 && `${size(upload.sentBytes)} of ${size(upload.totalBytes)}`}
    </Notice>
  );
  if (!deployment) {
    return (
      <Empty icon={<Radio />} title={upload ? 'On its way' : 'Ready when you are'}>
        {uploading ?? <p>Each publish shows here as it runs, whether it starts in this tab, the CLI or an agent.</p>}
      </Empty>
    );
  }
  const differs = answer && 'deployment' in answer && answer.deployment.id === deployment.id && answer.envDiffers;
  return (
    <DeploymentCard
      deployment={deployment}
      log={log}
      message={phase === 'refused' ? undefined : message}
      stillLive={project?.live}
    >
      {uploading}
      {differs && differs.length > 0 && (
        <Notice tone="warn">
          This version runs with the variables it had then. These differ from today's: <code>{differs.join(', ')}</code>
        </Notice>
      )}
    </DeploymentCard>
  );
}
