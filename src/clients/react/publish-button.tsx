import type { ButtonHTMLAttributes, MouseEvent } from 'react';
import type { Result } from '../sdk/index.js';
import type { FileSupply } from './files.js';
import { type Publishing, type PublishOptions, type PublishTarget, usePublish } from './use-publish.js';

interface ButtonProps extends PublishOptions, Omit<ButtonHTMLAttributes<HTMLButtonElement>, 'onClick'> {
  /** The button is disabled while there are none. */
  files: FileSupply | undefined;
  /** Called with the end of the files of each click. */
  onResult?(result: Result): void;
  /** Leaves out the status line, for a page that draws its own. */
  quiet?: boolean;
}

/** Name the project, or pass what `usePublish` gave, to share its state with the rest of the page. */
export type PublishButtonProps = ButtonProps & (PublishTarget | { publishing: Publishing });

/** An unstyled button and status line. Both carry `data-phase`. */
export function PublishButton(props: PublishButtonProps) {
  return 'publishing' in props ? <Button {...props} /> : <Connected {...props} />;
}

function Connected({ url, token, via, project, preview, ...props }: ButtonProps & PublishTarget) {
  return <Button {...props} publishing={usePublish({ url, token, via, project, preview })} />;
}

function Button(props: ButtonProps & { publishing: Publishing }) {
  const {
    publishing,
    files,
    slug,
    force,
    allowDataLoss,
    expiresInSeconds,
    copyData,
    onAccepted,
    onResult,
    quiet,
    children,
    ...button
  } = props;
  const { phase, message, upload, deployment, refusal, reconnecting, warnings } = publishing;

  async function publish(event: MouseEvent) {
    // The second click of a double click may come after a fast build has ended.
    if (!files || upload || event.detail > 1) return;
    const result = await publishing.publish(files, {
      slug,
      force,
      allowDataLoss,
      expiresInSeconds,
      copyData,
      onAccepted,
    });
    if (result) onResult?.(result);
  }

  // The button stays enabled during a build: a click then puts newer files next, or joins the build.
  const link = phase === 'succeeded' && deployment?.live && deployment.url;
  return (
    <>
      <button
        type="button"
        {...button}
        disabled={button.disabled || !files}
        aria-busy={!!upload}
        data-phase={phase}
        onClick={publish}
      >
        {children ?? 'Publish'}
      </button>
      {!quiet && (
        <output className="shiponce-status" data-phase={phase}>
          {reconnecting ? 'Reconnecting…' : message}
          {refusal && phase !== 'refused' && ` Your own files were not accepted: ${refusal.message}`}
          {link && (
            <>
              {' '}
              <a href={link} target="_blank" rel="noopener noreferrer">
                {link}
              </a>
            </>
          )}
          {warnings.map(({ code, message }) => (
            <span key={code + message} className="shiponce-warning" data-code={code}>
              <br />
              Warning: {message}
            </span>
          ))}
        </output>
      )}
    </>
  );
}
