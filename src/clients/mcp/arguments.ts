import { pageQuery, projectNameSchema } from '../../contract/names.js';
import { serviceNameSchema } from '../../contract/services.js';

// Still checked, but not advertised: validators outside JavaScript, such as Python's, cannot compile `\p{…}`.
const unadvertised = { pattern: undefined };

export const project = projectNameSchema.meta(unadvertised);
export const service = serviceNameSchema.optional();
export const cursor = pageQuery.shape.cursor.unwrap().meta(unadvertised).optional().describe('From the page before.');
