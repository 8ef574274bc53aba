import page from '../../examples/hello/index.html?raw';
import style from '../../examples/hello/style.css?raw';
import { PublishButton } from '../../src/clients/react/index.js';
import { PREVIEW_MARK } from '../../src/contract/preview-names.js';
import { useSession } from '../session/session.js';
import { goTo } from '../shell/route.js';
import { DialogButton } from '../ui/dialog-button.js';
import { Field } from '../ui/field.js';

/** Only opens the project's page: its first publish or variable creates it. */
export function NewProject() {
  return (
    <DialogButton
      label="New project"
      className="primary"
      title="New project"
      submit="Continue"
      onSubmit={async (fields) => goTo('projects', fields('name').trim().normalize())}
    >
      <Field
        label="Project name"
        name="name"
        required
        maxLength={100}
        pattern={String.raw`(?!\s*\.{0,2}\s*$)[^\/\\${PREVIEW_MARK}]+`}
        title={`Any name without / \\ or ${PREVIEW_MARK}`}
        hint="Your own name for it. The link gets its name in the next step."
      />
    </DialogButton>
  );
}

export function PublishExample() {
  const { connection } = useSession();
  return (
    <PublishButton
      {...connection}
      project="hello"
      files={{ files: { 'index.html': page, 'style.css': style } }}
      className="primary"
      onAccepted={() => goTo('projects', 'hello')}
    >
      Publish the example
    </PublishButton>
  );
}
