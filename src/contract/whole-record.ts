import { z } from 'zod';

/** A record that refuses the key `__proto__`, which zod would drop without a word. */
export function wholeRecord<Schema extends z.ZodRecord<z.ZodString, z.ZodType>>(schema: Schema) {
  return z.preprocess((given: z.input<Schema>, context) => {
    if (Object.hasOwn(Object(given), '__proto__')) {
      context.addIssue({ code: 'custom', message: 'The name __proto__ cannot be used here', continue: true });
    }
    return given;
  }, schema);
}
