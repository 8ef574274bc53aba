import type { Dockerfile } from './dockerfile.js';

/** Options that only make BuildKit faster. */
const HINTS =
  /(?<!\S)--(?:link(?:=\w+)?|mount=(?:[^\s,]+,)*type=cache(?:,\S+)?|platform=\$\{?(?:BUILD|TARGET)PLATFORM\}?)\s+/g;

/** The same build for the classic builder, as far as that is possible: no hints, and the platform spelled out. */
export function forClassicBuilder(dockerfile: Dockerfile, architecture: string): Dockerfile {
  const platform: Record<string, string> = {
    PLATFORM: `linux/${architecture}`,
    OS: 'linux',
    ARCH: architecture,
    VARIANT: '',
  };
  const instructions = dockerfile.instructions.map(({ keyword, rest, line }) => {
    if (keyword === 'ARG') {
      const given = rest.replace(
        /(?<!\S)(?:BUILD|TARGET)(PLATFORM|OS|ARCH|VARIANT)(?!\S)/g,
        (name, part) => `${name}=${platform[part]}`,
      );
      return { keyword, line, rest: given };
    }
    return { keyword, line, rest: rest.replace(/^(?:--\S+\s+)+/, (options) => options.replace(HINTS, '')) };
  });
  return { ...dockerfile, instructions };
}
