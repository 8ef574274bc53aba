export const buildCodes = {
  nothing_to_publish: {
    status: 422,
    meaning:
      'The source has no `index.html`, no `Dockerfile` and no app in a known language, or it has a part that cannot be run.',
  },
  invalid_settings: { status: 422, meaning: '`shiponce.json` or `package.json` is not valid. The message says where.' },
  build_failed: { status: 422, meaning: 'A build step failed. The message ends with its last output.' },
  build_timed_out: { status: 422, meaning: "The build ran past the account's build time limit." },
  release_command_failed: { status: 422, meaning: 'The release command failed, so the new version was not started.' },
  start_failed: { status: 422, meaning: 'The app exited before it answered. The message ends with its last output.' },
  health_check_failed: { status: 422, meaning: 'The app ran but did not answer HTTP where it was expected.' },
  docker_required: {
    status: 422,
    meaning: 'A Dockerfile, an image or a compose file needs a Docker engine, and the server has none.',
  },
  compose_refused: {
    status: 422,
    meaning: 'The compose file has a setting that would break isolation, or that is not read. The message names it.',
  },
  toolchain_missing: {
    status: 422,
    meaning: "The `process` runtime's machine lacks the app's language. The message says how to get it.",
  },
  isolation_unavailable: { status: 403, meaning: "The runtime cannot isolate this token's code, so it was not run." },
};
