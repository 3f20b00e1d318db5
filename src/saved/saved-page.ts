export type { SavedPage } from './saved-crawl.js';
