// Clients load this file, so it does not import zod.

/** A preview is a project of its own, named `<project>~<label>`. */
export const PREVIEW_MARK = '~';

export const previewName = (parent: string, label: string) => parent + PREVIEW_MARK + label;

/** The parts of a preview's name, or undefined for any other name. */
export function previewNameOf(name: string): { parent: string; label: string } | undefined {
  const [, parent, label] = /^([^~]+)~([a-z0-9-]{1,20})$/.exec(name) ?? [];
  return parent && label ? { parent, label } : undefined;
}

/** Whether a name is that of the project or of one of its previews. */
export const isWithin = (name: string, project: string) => name === project || name.startsWith(project + PREVIEW_MARK);
