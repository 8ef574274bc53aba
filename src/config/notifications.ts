import { z } from 'zod';
import { addressRanges } from './values.js';

const address = () => z.email({ pattern: z.regexes.html5Email, error: 'must be one address, such as ops@example.com' });

export const notificationSettings = {
  smtpUrl: z
    .url({ protocol: /^smtps?$/, hostname: /./, error: 'must be like smtp://user:password@host:587 or smtps://…' })
    .optional()
    .describe('The SMTP server that sends failure emails. Without it, none are sent.'),
  adminEmail: address().optional().describe("Receives failure emails for the admin's projects."),
  emailFrom: address().optional().describe("The sender of emails. Default: the admin's email, or `shiponce@<domain>`."),
  webhookPrivateRanges: addressRanges().describe('Private addresses or ranges that webhooks of any account may reach.'),
};
