import { z } from 'zod';
import { readPackage, scriptOf } from '../languages/node/package-json.js';
import { folderOf } from '../source-files.js';
import { type Host, optionalText, present } from './host.js';

const schema = z.looseObject({
  installCommand: optionalText,
  buildCommand: optionalText,
  outputDirectory: optionalText,
});

export const vercel: Host = {
  file: 'vercel.json',
  async read(files, path) {
    const settings = (await files.parsed(path, schema)) ?? schema.parse({});
    const pkg = await readPackage(files, folderOf(path));
    return {
      install: settings.installCommand,
      build: settings.buildCommand ?? (pkg && scriptOf(pkg, 'vercel-build') && 'npm run vercel-build'),
      output: settings.outputDirectory,
      ignored: present(settings, { env: 'set these as variables of the project' }),
    };
  },
};
