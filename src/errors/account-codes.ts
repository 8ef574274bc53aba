export const accountCodes = {
  unauthorized: { status: 401, meaning: 'The token is missing, unknown, expired or revoked.' },
  forbidden: { status: 403, meaning: "The token's scope or lifetime does not cover this request." },
  account_suspended: { status: 403, meaning: 'The operator suspended this account.' },
  limit_reached: { status: 403, meaning: 'The account is at its limit of projects, tokens or domains.' },
  rate_limited: { status: 429, meaning: 'Too many requests. Wait for `Retry-After` seconds.' },
  invalid_domain: { status: 422, meaning: 'Not a host name that a project can have. The detail says why.' },
  domain_unproven: { status: 409, meaning: 'DNS does not show the proof yet. Add the TXT record and verify again.' },
  domain_taken: { status: 409, meaning: "DNS still shows another project's proof too. Remove that record." },
};
