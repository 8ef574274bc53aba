import { type ReactNode, useId, useRef, useState } from 'react';
import { type Fields, Form } from './form.js';

interface DialogButtonProps {
  label: string;
  title: string;
  className?: string;
  /** The dialog's own button, where it differs from the label. */
  submit?: string;
  danger?: boolean;
  onSubmit(fields: Fields): Promise<unknown>;
  children: ReactNode;
}

/** A button that asks before it acts. */
export function DialogButton({ label, title, className, submit = label, ...form }: DialogButtonProps) {
  const id = useId();
  const dialog = useRef<HTMLDialogElement | null>(null);
  const [open, setOpen] = useState(false);
  const close = () => dialog.current?.close();
  const show = (element: HTMLDialogElement | null) => {
    dialog.current = element;
    if (element && !element.open) element.showModal();
  };
  const back = (
    <button type="button" onClick={close}>
      Back
    </button>
  );
  return (
    <>
      <button type="button" className={className ?? (form.danger ? 'danger' : '')} onClick={() => setOpen(true)}>
        {label}
      </button>
      {open && (
        <dialog ref={show} aria-labelledby={id} onClose={() => setOpen(false)}>
          <div className="stack">
            <h2 id={id}>{title}</h2>
            <Form {...form} stacked submit={submit} onDone={close} beside={back} />
          </div>
        </dialog>
      )}
    </>
  );
}
