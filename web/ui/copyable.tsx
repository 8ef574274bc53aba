import { Check, Copy } from 'lucide-react';
import { useRef, useState } from 'react';
import { Notice } from './notice.js';

export function Copyable({ text }: { text: string }) {
  const code = useRef<HTMLElement>(null);
  const [copied, setCopied] = useState(false);
  async function copy() {
    // Plain HTTP has no clipboard access; there the selection leaves one keystroke to do.
    if (code.current) getSelection()?.selectAllChildren(code.current);
    if (!navigator.clipboard) return;
    await navigator.clipboard.writeText(text);
    setCopied(true);
  }
  return (
    <div className="copyable">
      <code ref={code}>{text}</code>
      <button
        type="button"
        className="plain"
        aria-label={copied ? 'Copied' : 'Copy'}
        onClick={copy}
        onBlur={() => setCopied(false)}
      >
        {copied ? <Check /> : <Copy />}
      </button>
    </div>
  );
}

export interface Secret {
  what: string;
  value: string;
}

export function ShownOnce({ secret }: { secret: Secret | undefined }) {
  if (!secret) return null;
  return (
    <Notice tone="good">
      <div className="stack">
        <p>
          <strong>{secret.what}.</strong> Copy it now: it is not shown again.
        </p>
        <Copyable text={secret.value} />
      </div>
    </Notice>
  );
}
