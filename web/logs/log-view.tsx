import { useMemo, useState } from 'react';

export const SHOWN_LINES = 1000;
// biome-ignore lint/suspicious/noControlCharactersInRegex: terminal colour and cursor codes begin with ESC
const TERMINAL_CODES = /\u001b\[[0-9;?]*[ -/]*[@-~]/g;

interface LogViewProps {
  label: string;
  text: string;
  placeholder: string;
  tall?: boolean;
}

/** The end of a log, as text. It keeps to the newest line, and stands still while the user has scrolled up to read. */
export function LogView({ label, text, placeholder, tall }: LogViewProps) {
  const [held, setHeld] = useState<string>();
  const current = (text && held) || text;
  const lines = useMemo(
    () =>
      current
        .replace(TERMINAL_CODES, '')
        .trimEnd()
        .split(/\r\n?|\n/),
    [current],
  );

  return (
    <div
      className={tall ? 'log tall' : 'log'}
      role="log"
      aria-label={label}
      aria-live="off"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: a scrolling region must be reachable by keyboard
      tabIndex={0}
      onScroll={({ currentTarget }) => setHeld(currentTarget.scrollTop > -40 ? undefined : current)}
    >
      <div>
        {lines.length > SHOWN_LINES && <p>Earlier lines are in the download.</p>}
        {text ? <pre>{lines.slice(-SHOWN_LINES).join('\n')}</pre> : <p>{placeholder}</p>}
      </div>
    </div>
  );
}
