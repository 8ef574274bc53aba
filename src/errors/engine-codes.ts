export const engineCodes = {
  runtime_unavailable: { status: 503, meaning: 'The Docker engine or the registry does not answer.' },
};
