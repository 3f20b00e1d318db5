export type LogLevel = 'error' | 'warn' | 'info' | 'debug';

/** Where a crawl's messages go. A level that is left out costs nothing. Messages may hold text from pages. */
export type Log = Partial<Record<LogLevel, (message: string) => void>>;
