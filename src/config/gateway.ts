import { z } from 'zod';
import { list, port } from './values.js';

export const gatewaySettings = {
  gatewayHost: z.string().default('127.0.0.1').describe('The address that the gateway binds.'),
  gatewayPort: port().default(7480).describe("The gateway's HTTP port."),
  httpsPort: port().optional().describe("The gateway's HTTPS port. Setting it turns HTTPS on."),
  domain: z.string().toLowerCase().default('localhost').describe('Apps are at `<slug>.<domain>`.'),
  apiDomain: z.string().toLowerCase().optional().describe('A host name on which the gateway fronts the API.'),
  publicScheme: z.enum(['http', 'https']).optional().describe('The scheme that visitors use, behind another proxy.'),
  publicPort: port().optional().describe('The port that visitors use, behind another proxy.'),
  trustedProxies: list().prefault('').describe('Addresses or ranges whose `X-Forwarded-*` headers are believed.'),
};
