import { ShiponceError } from '../../errors/error.js';
import { buildKitFeature, type Dockerfile, declaredArguments, type Instruction } from './dockerfile.js';
import { IMAGE_ID, IMAGE_NAME } from './images.js';

const KEYWORDS = new Set(
  'ADD ARG CMD COPY ENTRYPOINT ENV EXPOSE FROM HEALTHCHECK LABEL MAINTAINER RUN SHELL STOPSIGNAL USER VOLUME WORKDIR'.split(
    ' ',
  ),
);

const refused = (message: string) => new ShiponceError('dockerfile_refused', message);

/**
 * The engine carries out `FROM`, `COPY --from` and `ADD` itself, outside any container: it would read another account's
 * image by a few digits of its id, or fetch a private URL. This refuses what cannot be checked, and writes each
 * image's name out in full. The caller must check the images that it gives.
 */
export function confineDockerfile(dockerfile: Dockerfile, env: Record<string, string>) {
  const feature = buildKitFeature(dockerfile);
  if (feature) {
    throw refused(
      `The Dockerfile uses ${feature}, which needs BuildKit. This server cannot isolate BuildKit's builds, so it runs them only for admin tokens. Write the Dockerfile without it.`,
    );
  }
  const variables = new Map<string, string>();
  const expand = (word: string) =>
    word.replace(
      /\$(?:(\w+)|\{(\w+)(?::-([^{}]*))?\})/g,
      (_, bare, name, fallback) => variables.get(bare ?? name) || fallback || '',
    );
  const stages: (string | undefined)[] = [];
  const images = new Set<string>();

  function reference(name: string, earlierStages: (string | undefined)[]): string {
    if (!IMAGE_NAME.test(name)) throw refused(`"${name}" in the Dockerfile is not the name of an image or a stage.`);
    if (earlierStages.includes(name.toLowerCase())) return name.toLowerCase();
    if (IMAGE_ID.test(name)) throw refused(`"${name}" in the Dockerfile is an image id. Name a public image.`);
    if (name !== 'scratch') images.add(name);
    return name;
  }

  function from(rest: string): string {
    const [, platform = '', image, stage] = /^(--platform=[\w/]+\s+)?(\S+)(?:\s+as\s+([\w.-]+))?$/i.exec(rest) ?? [];
    if (!image) throw refused(`Write "FROM ${rest}" in the Dockerfile as FROM image, or FROM image AS name.`);
    const base = reference(expand(image), stages);
    stages.push(stage?.toLowerCase());
    return `${platform && `${platform.trim()} `}${base}${stage ? ` AS ${stage}` : ''}`;
  }

  function copy({ keyword, rest }: Instruction): string {
    const [, flags = '', paths = ''] = /^((?:--(?:from|chown)=[\w.:/@${}-]+[ \t]+)*)(.*)$/s.exec(rest) ?? [];
    if (/^[^!-~]*--/.test(paths)) throw refused(`Write the options of "${keyword} ${rest}" without quotes or escapes.`);
    const sources = paths.startsWith('[') ? paths : paths.split(/\s+/).slice(0, -1).join(' ');
    if (keyword === 'ADD' && /[:$\\`]/.test(sources)) {
      throw refused(
        `"ADD ${rest}" could make the server fetch a URL. Use COPY for your own files, and RUN with curl or wget to download.`,
      );
    }
    const checked = flags.replace(/(?<!\S)--from=(\S+)/g, (flag, name) =>
      /^\d{1,9}$/.test(name) ? flag : `--from=${reference(name, stages.slice(0, -1))}`,
    );
    return checked + paths;
  }

  const instructions = dockerfile.instructions.map((instruction) => {
    const { keyword, rest } = instruction;
    if (!KEYWORDS.has(keyword))
      throw refused(`The Dockerfile's instruction ${keyword} is not available here. Remove it.`);
    if (keyword === 'ARG' && stages.length === 0) {
      for (const [name, fallback] of declaredArguments([instruction])) {
        variables.set(name, Object.hasOwn(env, name) ? (env[name] as string) : expand(fallback));
      }
    }
    if (keyword === 'FROM') return { ...instruction, rest: from(rest) };
    return keyword === 'COPY' || keyword === 'ADD' ? { ...instruction, rest: copy(instruction) } : instruction;
  });
  return { dockerfile: { ...dockerfile, instructions }, images: [...images] };
}
