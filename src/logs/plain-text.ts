import { stripVTControlCharacters } from 'node:util';

/** Drops colours and other control characters, so that others' text cannot drive a terminal. */
export const plain = (text: string) =>
  (text.includes('\x1b') ? stripVTControlCharacters(text) : text)
    .replace(/\r+\n?/g, '\n')
    .replace(/[^\P{Cc}\n\t]/gu, '');
