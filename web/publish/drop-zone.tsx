import { useMutation } from '@tanstack/react-query';
import { FolderCheck, FolderUp } from 'lucide-react';
import { useState } from 'react';
import { filesOfImage } from '../../src/contract/images.js';
import { Field } from '../ui/field.js';
import { FileButton } from '../ui/file-button.js';
import { ErrorNotice } from '../ui/notice.js';
import { type Choice, droppedFiles, pickedFiles } from './chosen-files.js';

interface DropZoneProps {
  choice: Choice | undefined;
  /** What an archive's upload left out, which only the server knows. */
  uploadNotes?: string[];
  onChoose(choice?: Choice): void;
}

function imageChoice(image: string): Choice | undefined {
  const files = Object.entries(filesOfImage(image)).map(([path, text]) => ({ path, file: new Blob([text]) }));
  return image ? { name: image, summary: 'A ready-made image', notes: [], files } : undefined;
}

export function DropZone({ choice, uploadNotes, onChoose }: DropZoneProps) {
  const [over, setOver] = useState(false);
  const [naming, setNaming] = useState(false);
  const reading = useMutation({ mutationFn: (read: Promise<Choice>) => read, networkMode: 'always', gcTime: 0 });
  function take(read: Promise<Choice>) {
    onChoose(undefined);
    setNaming(false);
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
          <button
            type="button"
            aria-expanded={naming}
            onClick={() => {
              setNaming(!naming);
              onChoose(undefined);
            }}
          >
            Use an image
          </button>
        </div>
      </fieldset>
      {naming && (
        <Field
          label="Image"
          name="image"
          placeholder="ghcr.io/you/app:latest"
          hint="A private one needs a login under Registries."
          onChange={({ target }) => onChoose(imageChoice(target.value.trim()))}
        />
      )}
      {(choice?.files instanceof Blob ? uploadNotes : choice?.notes)?.map((note) => (
        <p key={note} className="muted note">
          {note}
        </p>
      ))}
      <ErrorNotice error={reading.error} />
    </>
  );
}
