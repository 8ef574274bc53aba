import { z } from 'zod';
import { addressRanges, count, port, seconds } from './values.js';

const hostName = () =>
  z
    .string()
    .toLowerCase()
    .regex(/^[a-z0-9-]+(\.[a-z0-9-]+)*$/, 'must be a bare host name such as example.com, with no scheme, port or `*.`');

export const gatewaySettings = {
  gatewayHost: z.string().default('127.0.0.1').describe('The address that the gateway binds.'),
  gatewayPort: port().default(7480).describe("The gateway's HTTP port."),
  httpsPort: port().optional().describe("The gateway's HTTPS port. Setting it turns HTTPS on."),
  domain: hostName().default('localhost').describe('Apps are at `<slug>.<domain>`.'),
  apiDomain: hostName().optional().describe('A host name on which the gateway fronts the API.'),
  publicScheme: z.enum(['http', 'https']).optional().describe('The scheme that visitors use, behind another proxy.'),
  publicPort: port().optional().describe('The port that visitors use, behind another proxy.'),
  trustedProxies: addressRanges().describe(
    'Addresses or ranges whose `X-Forwarded-For` and `X-Forwarded-Proto` are believed.',
  ),
  gatewayWorkers: count()
    .optional()
    .describe('The most cores that the gateway uses under load. Default: all, up to 8.'),
  holdSeconds: seconds().default(120).describe('How long a request waits for an app that is starting or waking.'),
  assetGraceSeconds: seconds().default(86_400).describe('How long the hashed assets of a replaced site are served.'),
};
