import { seconds } from './values.js';

export const accountSettings = {
  slugHoldSeconds: seconds().default(1_209_600).describe('How long a freed slug is held back from other accounts.'),
};
