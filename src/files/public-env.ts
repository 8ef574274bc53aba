/** The prefixes by which frameworks let a variable into the code that browsers get. */
export const PUBLIC_NAME = /^(VITE|REACT_APP|VUE_APP|GATSBY|NG_APP|STORYBOOK|([A-Z]+_)?PUBLIC)_/;
export const MAX_ENV_FILE_BYTES = 256 * 1024;
/** The env files that a build for production reads, each overruled by those after it. */
export const BUILD_ENV_FILES = ['.env', '.env.local', '.env.production', '.env.production.local'];

/** People give a secret a public prefix to make it work on their own machine. */
const SECRET_NAME =
  /SECRET|PASSWORD|PASSWD|PRIVATE|SERVICE_(ROLE|KEY)|(OPENAI|ANTHROPIC|GEMINI|GROQ)\w*_KEY|^PUBLIC_KEY$/;
const SECRET_VALUE = /^(sk[-_]|rk_|sb_secret_|whsec_|gh[pousr]_|github_pat_|xox[abp]-|AKIA)|:\/\/[^/@:\s]*:[^/@\s]+@/;
const ASSIGNMENT =
  /^[ \t\uFEFF]*(?:export[ \t]+)?([\w.-]+)[ \t]*=[ \t]*('[^']*'|"(?:\\[\s\S]|[^"\\])*"|`[^`]*`|[^#\r\n]*)/gm;

/**
 * The public variables of an env file, with their values as they are written. A value of several lines is left out,
 * since an unclosed quote would take in the secrets after it.
 */
export function publicVariablesIn(text: string): Map<string, string> {
  const variables = new Map<string, string>();
  for (const [, name = '', value = ''] of text.matchAll(ASSIGNMENT)) {
    const isSecret = SECRET_NAME.test(name) || SECRET_VALUE.test(unquoted(value)) || /[\r\n]/.test(value);
    if (PUBLIC_NAME.test(name) && !isSecret) variables.set(name, value.trim());
  }
  return variables;
}

export const unquoted = (value: string) => value.replace(/^(['"`])(.*)\1$/, '$2');

/** What is uploaded in an env file's place: its public variables, and no comment. Empty if it has none. */
export const publicPartOf = (text: string) =>
  Array.from(publicVariablesIn(text), ([name, value]) => `${name}=${value}\n`).join('');

/** Whether the public part of a file that is left out is uploaded. */
export const hasPublicPart = (path: string, size: number) =>
  BUILD_ENV_FILES.includes(path.slice(path.lastIndexOf('/') + 1)) && size <= MAX_ENV_FILE_BYTES;
