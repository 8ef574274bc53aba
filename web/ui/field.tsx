import { type ComponentProps, type ReactNode, useId } from 'react';
import type { Tone } from './notice.js';

export interface Caption {
  label: string;
  hint?: ReactNode;
  tone?: Tone;
}

/** Spelling services and form history must not see tokens and secrets. */
const VERBATIM = { autoComplete: 'off', autoCapitalize: 'none', spellCheck: false };

function Captioned({ label, hint, tone, children }: Caption & { children(link: { id: string }): ReactNode }) {
  const id = useId();
  const link = { id, 'aria-describedby': hint ? `${id}-hint` : undefined };
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children(link)}
      {hint && (
        <small id={`${id}-hint`} className={tone} aria-live="polite">
          {hint}
        </small>
      )}
    </div>
  );
}

export function Field({ label, hint, tone, ...input }: Caption & ComponentProps<'input'>) {
  return <Captioned {...{ label, hint, tone }}>{(link) => <input {...link} {...VERBATIM} {...input} />}</Captioned>;
}

export function TextArea({ label, ...area }: { label: string } & ComponentProps<'textarea'>) {
  return <Captioned label={label}>{(link) => <textarea {...link} {...VERBATIM} {...area} />}</Captioned>;
}

type SelectProps = ComponentProps<'select'> & { label: string; options: [value: string | number, text: string][] };

export function Select({ label, options, ...select }: SelectProps) {
  return (
    <Captioned label={label}>
      {(link) => (
        <select {...link} {...select}>
          {options.map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
        </select>
      )}
    </Captioned>
  );
}
