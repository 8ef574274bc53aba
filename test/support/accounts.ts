/** The server's calls, made with another token. */
export function signedIn(server, token) {
  const headers = { authorization: `Bearer ${token}` };
  return {
    token,
    headers,
    api: (method, path, body, more) => server.api(method, path, body, { ...headers, ...more }),
    publish: (project, files, options) => server.publish(project, files, options, headers),
    deploy: (project, files, options) => server.deploy(project, files, options, headers),
    finished: (id) => server.finished(id, headers),
  };
}

export async function newAccount(server, name, limits) {
  const { body } = await server.api('POST', '/v1/accounts', { name, email: `${name}@example.com`, limits });
  return { id: body.account.id, ...signedIn(server, body.token) };
}

/** A token that `maker` makes for its own account. */
export async function newToken(server, maker, options) {
  const { body } = await maker.api('POST', '/v1/tokens', { name: 'test', ...options });
  return { ...body.token, ...signedIn(server, body.secret) };
}

/** An answer's status and error code, as in `404 not_found`. */
export const outcome = ({ status, body }) => [status, body.code].filter(Boolean).join(' ');

export const page = (text) => ({ 'index.html': text });
