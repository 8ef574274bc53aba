import { z } from 'zod';
import type { SourceFiles } from '../source-files.js';

/** What a settings file for another host says of building and running its folder. */
export interface HostSettings {
  /** The subfolder that all the rest is about. */
  base?: string;
  install?: string;
  build?: string;
  output?: string;
  start?: string;
  /** The version of Node, as it is written. */
  node?: string;
  buildEnv?: Record<string, string>;
  startEnv?: Record<string, string>;
  /** The settings that have no effect here, each with what to do instead. */
  ignored?: string[];
}

/** The settings file of one host. To add one, write it and put it in `hosts.ts`. */
export interface Host {
  file: string;
  /** Throws if the file cannot be read. */
  read(files: SourceFiles, path: string): Promise<HostSettings>;
}

export const text = z
  .string()
  .trim()
  .max(4096)
  .refine((value) => !value.includes('\0'), 'must not hold a NUL character');

/** Hosts take an empty setting, or null, for one that is not there. */
export const optionalText = text.nullish().transform((value) => value || undefined);

/** Without the variables that belong to the machine, which have other values here. */
export const variables = z
  .record(z.string(), z.union([text, z.number(), z.boolean()]).transform(String))
  .transform((all) =>
    Object.fromEntries(Object.entries(all).filter(([name]) => /^(?!(PATH|HOME|HOST)$)[a-z_]\w*$/i.test(name))),
  )
  .default({});

/** The advice for each of the settings that is there. */
export const present = (settings: Record<string, unknown>, advice: Record<string, string>) =>
  Object.entries(advice).flatMap(([name, next]) => (settings[name] === undefined ? [] : [`${name} (${next})`]));
