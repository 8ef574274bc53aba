import { describe } from 'vitest';
import { conformance } from './conformance.js';

describe('the process runtime', () => conformance({ SHIPONCE_RUNTIME: 'process' }));
