import { homedir } from 'node:os';
import { execa } from 'execa';

const SHARED = /^(registry|@[^:]+:registry|cafile|strict-ssl|proxy|https-proxy|noproxy|nodedir)$/;

const MIRRORS = ['PIP_INDEX_URL', 'PIP_EXTRA_INDEX_URL', 'GOPROXY', 'GOSUMDB', 'http_proxy', 'https_proxy', 'no_proxy'];
/** Each names a file of certificate authorities, to one tool or another. */
export const BUNDLE_VARIABLES = [
  'SSL_CERT_FILE',
  'PIP_CERT',
  'REQUESTS_CA_BUNDLE',
  'GIT_SSL_CAINFO',
  'CARGO_HTTP_CAINFO',
];

const withoutLogin = (urls: string) => urls.replace(/(^|\b\w+:\/\/)(?!\w+:\/\/)[^/]*@/g, '$1');

/** The variables by which this machine sends other languages' installs to a mirror or a proxy, without credentials. */
export function mirrorVariables(): Record<string, string> {
  const values = MIRRORS.map((name) => [name, process.env[name] ?? process.env[name.toUpperCase()]] as const);
  return Object.fromEntries(values.flatMap(([name, value]) => (value ? [[name, withoutLogin(value)]] : [])));
}

/** What installs need of this machine's npm settings: registries, proxies and authorities, and never a credential. */
export async function registrySettings(): Promise<Record<string, string>> {
  const { stdout, failed } = await execa('npm', ['config', 'list', '--json', '--global'], {
    cwd: homedir(),
    reject: false,
  });
  const { env } = process;
  const all: Record<string, unknown> = failed ? {} : JSON.parse(stdout);
  all.proxy ||= env.HTTP_PROXY ?? env.http_proxy;
  all['https-proxy'] ||= env.HTTPS_PROXY ?? env.https_proxy;
  all.noproxy = String(all.noproxy ?? '') || (env.NO_PROXY ?? env.no_proxy);
  return Object.fromEntries(
    Object.entries(all)
      .filter(([key, value]) => SHARED.test(key) && value !== null && value !== undefined && value !== '')
      .map(([key, value]) => [key, withoutLogin(String(value))]),
  );
}
