import { z } from 'zod';
import type { App } from '../app.js';

export function serviceRoutes(app: App): void {
  const config = { access: 'public' } as const;
  app.get(
    '/healthz',
    {
      config,
      schema: {
        summary: 'Answers once the server is ready',
        security: [],
        response: { 200: z.object({ ok: z.literal(true) }) },
      },
    },
    () => ({ ok: true as const }),
  );
  app.get(
    '/v1/openapi.json',
    { config, schema: { summary: 'The OpenAPI description of these routes', security: [] } },
    () => app.swagger(),
  );
}
