import semver from 'semver';
import type { BaseImage, Toolchain, Wanted } from '../recipe.js';

const MAX_RANGE_LENGTH = 200;

/** What an app asks for, if it is a range of versions at all. */
export function wantedIn(from: string, range: string | undefined): Wanted | undefined {
  const text = range?.trim();
  return text && text.length <= MAX_RANGE_LENGTH && semver.validRange(text) ? { range: text, from } : undefined;
}

/**
 * The line of releases, such as `22` or `3.12`, whose image an app gets: the first of `lines` that it accepts, and else
 * the lowest that it does. An image is its line's newest release, which has the fixes that an exact version would lack.
 */
export function lineFor(lines: [string, ...string[]], wanted: Wanted | undefined): string {
  if (!wanted) return lines[0];
  const accepted = lines.find((line) => semver.intersects(`${line}.x`, wanted.range));
  const lowest = semver.minVersion(wanted.range)?.version.split('.');
  return accepted ?? lowest?.slice(0, lines[0].split('.').length).join('.') ?? lines[0];
}

/** Where a compiled program runs. */
export const SMALL_IMAGE: BaseImage = { image: 'debian:stable-slim', packages: ['ca-certificates', 'openssl'] };

/** Node is also what runs a command in a folder of no known language, and Shiponce's own steps. */
export function nodeToolchain(wanted?: Wanted): Toolchain {
  const line = lineFor(['24', '22', '20', '18'], wanted);
  return {
    name: 'Node',
    wanted,
    build: { image: `node:${line}` },
    run: { image: `node:${line}-slim`, packages: ['ca-certificates', 'openssl'] },
    programs: ['node', 'npm', 'npx', 'corepack'],
    howToGet: 'see https://nodejs.org/en/download',
  };
}
