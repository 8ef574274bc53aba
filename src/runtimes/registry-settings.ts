import { homedir } from 'node:os';
import { execa } from 'execa';

const SHARED = /^(registry|@[^:]+:registry|cafile|strict-ssl|proxy|https-proxy|noproxy|nodedir)$/;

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
      .map(([key, value]) => [key, String(value).replace(/^(\w+:\/\/)?[^/]*@/, '$1')]),
  );
}
