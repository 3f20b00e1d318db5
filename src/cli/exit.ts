export const EXIT = { done: 0, fatal: 1, usage: 2, brokenLinks: 3, incomplete: 4, SIGINT: 130, SIGTERM: 143 } as const;

export type ExitStatus = (typeof EXIT)[keyof typeof EXIT];
