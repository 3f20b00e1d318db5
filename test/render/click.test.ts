import { expect, test } from 'vitest';
import { stage } from '../../operators/index.js';
import { pageFrom } from '../../src/index.js';
