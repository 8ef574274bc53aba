import type { ReactNode } from 'react';
import { ErrorNotice } from './notice.js';
import { useAction } from './use-action.js';

/** The text of a form's field, by its name. */
export type Fields = (name: string) => string;

interface FormProps {
  submit: string;
  onSubmit(fields: Fields): Promise<unknown>;
  onDone?(): void;
  danger?: boolean;
  disabled?: boolean;
  /** Further buttons. */
  beside?: ReactNode;
  /** Puts the button under the fields instead of after them. */
  stacked?: boolean;
  children: ReactNode;
}

/** Submits once at a time, shows the server's refusal, and keeps what was typed until the change succeeds. */
export function Form({ submit, onSubmit, onDone, danger, disabled, beside, stacked, children }: FormProps) {
  const action = useAction(async (form: HTMLFormElement) => {
    const data = new FormData(form);
    await onSubmit((name) => String(data.get(name) ?? ''));
  });
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        if (action.isPending) return;
        action.mutate(event.currentTarget, {
          onSuccess(_result, form) {
            if (onDone) onDone();
            else form.reset();
          },
        });
      }}
    >
      {stacked && children}
      <div className="row end">
        {!stacked && children}
        {beside}
        <button
          type="submit"
          className={danger ? 'danger' : 'primary'}
          disabled={disabled}
          aria-disabled={action.isPending}
        >
          {submit}
        </button>
      </div>
      <ErrorNotice error={action.error} />
    </form>
  );
}
