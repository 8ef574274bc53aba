import { z } from 'zod';

export const notificationSettings = {
  smtpUrl: z.string().optional().describe('The SMTP server that sends failure emails.'),
  adminEmail: z.string().optional().describe("Receives failure emails for the admin's projects."),
};
