export const engineCodes = {
  runtime_unavailable: { status: 503, meaning: 'The Docker engine or the registry does not answer.' },
  image_unavailable: { status: 422, meaning: 'An image is not on the engine and could not be pulled.' },
  image_refused: { status: 422, meaning: 'The image is not one that this account may use.' },
  dockerfile_refused: { status: 422, meaning: 'The Dockerfile asks for something that cannot be isolated.' },
};
