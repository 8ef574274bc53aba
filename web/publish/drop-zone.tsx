import { useMutation } from '@tanstack/react-query';
import { FolderCheck, FolderUp } from 'lucide-react';
import { useState } from 'react';
import { FileButton } from '../ui/file-button.js';
import { ErrorNotice } from '../ui/notice.js';
import { type Choice, droppedFiles, pickedFiles } from './chosen-files.js';

interface DropZoneProps {
  choice: Choice | undefined;
  /** What an archive's upload left out, which only the server knows. */
  uploadNotes?: string[];
  onChoose(choice?: Choice): void;
}

export function DropZone({ choice, uploadNotes, onChoose }: DropZoneProps) {
  const [over, setOver] = useState(false);
  const reading = useMutation({ mutationFn: (read: Promise<Choice>) => read, networkMode: 'always', gcTime: 0 });
  function take(read: Promise<Choice>) {
    onChoose(undefined);
    reading.mutate(read, { onSuccess: (files) => onChoose(files) });
  }
  const pick = (files: File[]) => take(pickedFiles(files));
  const prompt = reading.isPending ? 'Reading…' : 'Drop a folder or a zip';
  return (
    <>
      <fieldset
        aria-label="Files"
        className={over ? 'drop over' : 'drop'}
        onDragOver={() => setOver(true)}
        onDragLeave={() => setOver(false)}
        onDrop={(event) => {
          setOver(false);
          if (event.dataTransfer.types.includes('Files')) take(droppedFiles(event.dataTransfer));
        }}
      >
        {choice ? <FolderCheck /> : <FolderUp />}
        <strong>{choice?.name ?? prompt}</strong>
        <p className="muted" aria-live="polite">
          {choice?.summary ?? 'A static site, a Node app or a Dockerfile'}
        </p>
        <div className="row">
          <FileButton label="Choose folder" folder onPick={pick} />
          <FileButton label="Choose zip" accept=".zip,.tar,.tgz,.gz" onPick={pick} />
        </div>
      </fieldset>
      {(choice?.files instanceof Blob ? uploadNotes : choice?.notes)?.map((note) => (
        <p key={note} className="muted note">
          {note}
        </p>
      ))}
      <ErrorNotice error={reading.error} />
    </>
  );
}
