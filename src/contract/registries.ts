import { z } from 'zod';

export const registryLoginSchema = z.object({
  registry: z.string().describe('Its host, such as `ghcr.io`. Docker Hub is `docker.io`.'),
  username: z.string(),
  createdAt: z.string(),
});
export type RegistryLogin = z.infer<typeof registryLoginSchema>;

export const registryLoginBody = z.strictObject({
  registry: z
    .string()
    .max(260)
    .regex(
      /^(https?:\/\/)?[a-z\d][a-z\d.-]*(:\d{1,5})?(\/(v[12]\/?)?)?$/i,
      'Name the registry by its host, such as ghcr.io',
    ),
  username: z.string().min(1).max(256),
  password: z.string().min(1).max(16_384).describe('A password or an access token. It is never shown again.'),
});
export type RegistryLoginBody = z.infer<typeof registryLoginBody>;

export const registryParams = z.object({ id: registryLoginBody.shape.registry });

export const registryLoginAnswer = z.object({ login: registryLoginSchema });
export const registryLoginList = z.object({ logins: z.array(registryLoginSchema) });
