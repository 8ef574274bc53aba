import { describe } from 'vitest';
import { conformance } from '../runtimes/conformance.js';
import { containerConformance } from './conformance.js';
import { DOCKER } from './engine.js';

describe('the docker runtime', () => {
  conformance(DOCKER);
  containerConformance(DOCKER);
});
