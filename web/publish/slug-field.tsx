import { useQuery } from '@tanstack/react-query';
import { useSession } from '../session/session.js';
import { type Caption, Field } from '../ui/field.js';
import { useSettled } from '../ui/use-settled.js';

interface SlugFieldProps {
  project: string;
  current?: string | null;
  value: string;
  onChange(slug: string): void;
  required?: boolean;
}

/** The link's name, with the server's word on whether it is free. */
export function SlugField({ project, current, value, onChange, required }: SlugFieldProps) {
  const { client } = useSession();
  const slug = useSettled(value);
  const { data, error } = useQuery({
    queryKey: ['slug', project, slug],
    queryFn: ({ signal }) => client.projects.checkSlug(slug, { project, signal }),
    enabled: slug !== '',
  });

  function verdict(): Omit<Caption, 'label'> {
    if (!value)
      return { hint: required ? 'Letters, digits and dashes.' : 'Optional. Shiponce picks one if you do not.' };
    if (slug !== value || !(data || error)) return { hint: 'Checking…' };
    if (!data) return { tone: 'warn', hint: error?.message };
    const { host } = new URL(data.url);
    if (slug === current) return { hint: host };
    if (data.available) return { tone: 'good', hint: `${host} is available.` };
    const { suggestion } = data;
    const offer = suggestion && (
      <button type="button" className="suggestion" onClick={() => onChange(suggestion)}>
        Use {suggestion}
      </button>
    );
    return { tone: 'warn', hint: <>That name is not available. {offer}</> };
  }

  return (
    <Field
      label="Link name"
      name="slug"
      placeholder="my-app"
      maxLength={63}
      required={required}
      value={value}
      onChange={(event) => onChange(event.target.value.toLowerCase().replace(/[\s_]/g, '-'))}
      {...verdict()}
    />
  );
}
