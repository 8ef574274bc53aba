export const sourceCodes = {
  source_not_found: { status: 404, meaning: 'The account has no source with this digest. Upload the files again.' },
  invalid_source: { status: 422, meaning: 'A path, link or archive cannot be published. The detail names it.' },
  source_too_large: { status: 413, meaning: 'The upload is past a limit on size, file count or depth.' },
  hash_mismatch: { status: 422, meaning: 'A file changed while it was being uploaded. Publish again.' },
  storage_limit_reached: { status: 403, meaning: "The files do not fit in the account's storage. Free some." },
  storage_unavailable: { status: 503, meaning: 'The blob store did not answer, or refused. Retry shortly.' },
};
