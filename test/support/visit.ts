import { request } from 'undici';

/** Requests an app's URL as a visitor would, through loopback, whatever its host name resolves to. */
export async function visit(url, path = '/', options = {}) {
  const { host, port } = new URL(url);
  const response = await request(`http://127.0.0.1:${port}${path}`, {
    ...options,
    headers: { host, ...options.headers },
  });
  return { status: response.statusCode, headers: response.headers, text: await response.body.text() };
}
