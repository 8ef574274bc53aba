export const publishingCodes = {
  invalid_request: { status: 400, meaning: 'The request does not fit the schema. The detail names the field.' },
  not_found: { status: 404, meaning: 'No such route, project or deployment is visible to this token.' },
  publish_in_progress: { status: 409, meaning: 'Another publish is running. Follow `deploymentId`; nothing failed.' },
  slug_taken: { status: 409, meaning: 'Another project has this slug. Use `suggestion` or choose another.' },
  slug_reserved: { status: 422, meaning: 'The server keeps this slug for itself. Use `suggestion` or choose another.' },
  idempotency_key_reused: { status: 422, meaning: 'This key was sent before with another body. Send a new key.' },
  not_live: { status: 409, meaning: 'The project has no live app. Publish it first.' },
  release_unavailable: { status: 409, meaning: 'The target never went live, or retention removed its release.' },
  volume_not_confirmed: {
    status: 409,
    meaning: "Deleting the project erases its data or its previews' data. Repeat with `deleteVolume`.",
  },
  drop_not_confirmed: {
    status: 409,
    meaning: "An agent's publish would take a live service away. Send the whole app, or `allowDroppedServices`.",
  },
  interrupted: { status: 500, meaning: 'The server died during each of three tries. Check its memory, then publish.' },
  deploy_failed: { status: 500, meaning: 'The orchestrator failed for a reason outside the app. Publish again.' },
  disk_full: { status: 507, meaning: 'The server has no disk space left. Free some, then publish again.' },
  unavailable: { status: 503, meaning: 'The database is away or the server is stopping. Retry shortly.' },
  internal_error: { status: 500, meaning: 'A fault in Shiponce. The server log has the cause.' },
};
