import type { StandardSchemaWithJSON } from '@modelcontextprotocol/server';
import { z } from 'zod';

type Schema = Record<string, unknown>;

/** The keywords of the OpenAPI subset that Gemini takes, which is the narrowest of the models' APIs. */
const PLAIN = [
  'type',
  'description',
  'required',
  'enum',
  'default',
  'minimum',
  'maximum',
  'minLength',
  'maxLength',
  'pattern',
  'minItems',
  'maxItems',
];

function portable(schema: Schema): Schema {
  const { properties, items } = schema as { properties?: Record<string, Schema>; items?: Schema };
  return {
    ...Object.fromEntries(Object.entries(schema).filter(([keyword]) => PLAIN.includes(keyword))),
    ...(items && { items: portable(items) }),
    ...(properties && {
      properties: Object.fromEntries(Object.entries(properties).map(([name, each]) => [name, portable(each)])),
    }),
  };
}

/**
 * Checks arguments by the whole schema, and advertises only the keywords that every model accepts. An unknown argument
 * is refused, since a misspelt `dryRun` would otherwise publish.
 */
export function withPortableSchema(input: z.ZodObject): StandardSchemaWithJSON {
  const advertised = () => portable(z.toJSONSchema(input, { io: 'input' }));
  return { '~standard': { ...input.strict()['~standard'], jsonSchema: { input: advertised, output: advertised } } };
}
