export * from './input-output.js';
