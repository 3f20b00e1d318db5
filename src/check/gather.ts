export type { LinkProblem, LinkReport } from './findings.js';
