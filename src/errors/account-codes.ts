export const accountCodes = {
  unauthorized: { status: 401, meaning: 'The token is missing, unknown, expired or revoked.' },
  forbidden: { status: 403, meaning: "The token's scope does not cover this route." },
  account_suspended: { status: 403, meaning: 'The operator suspended this account.' },
  limit_reached: { status: 403, meaning: 'The account is at its limit of projects or storage.' },
  rate_limited: { status: 429, meaning: 'Too many requests. Wait for `Retry-After` seconds.' },
};
