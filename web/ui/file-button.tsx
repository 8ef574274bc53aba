import { useRef } from 'react';

interface FileButtonProps {
  label: string;
  folder?: boolean;
  accept?: string;
  onPick(files: File[]): void;
}

export function FileButton({ label, folder, accept, onPick }: FileButtonProps) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <button type="button" onClick={() => input.current?.click()}>
        {label}
      </button>
      <input
        ref={input}
        type="file"
        hidden
        accept={accept}
        {...(folder && { webkitdirectory: '' })}
        onChange={({ target }) => {
          onPick([...(target.files ?? [])]);
          // Otherwise choosing the same path again, after an edit, would go unnoticed.
          target.value = '';
        }}
      />
    </>
  );
}
