import { z } from 'zod';
import { folderOf, within } from '../source-files.js';
import { type Host, optionalText } from './host.js';

const site = z.object({ public: optionalText });
const schema = z.object({ hosting: z.union([z.array(site), site]).optional() });

export const firebase: Host = {
  file: 'firebase.json',
  async read(files, path) {
    const output = [(await files.parsed(path, schema))?.hosting].flat()[0]?.public;
    // `firebase init` leaves a page of its own there, in projects that may never have used its hosting.
    const page = await files.text(within(folderOf(path), output ?? '', 'index.html'));
    return page.includes('Welcome to Firebase Hosting') ? {} : { output };
  },
};
