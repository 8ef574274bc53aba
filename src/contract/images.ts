/** The files of an app that is one ready-made image. */
export const filesOfImage = (image: string, port?: number) => ({
  'shiponce.json': `${JSON.stringify({ image, port })}\n`,
});

/** A registry as logins name it: its host, and `docker.io` for each of Docker Hub's. */
export const registryNamed = (address: string) =>
  address
    .toLowerCase()
    .replace(/^https?:\/\/|\/.*/g, '')
    .replace(/^(index|registry-1)\.docker\.io$/, 'docker.io');

/** The registry that the engine pulls an image from. */
export const registryOf = (image: string) =>
  registryNamed(/^([^/]*[.:A-Z][^/]*|localhost)\//.exec(image)?.[1] ?? 'docker.io');
