// A module hook that lets a user's file import rxjs and rxcrawl from a folder where they are not installed.
import { createRequire, type ResolveHook } from 'node:module';

const OURS = /^(?:rxjs|rxcrawl)(?=\/|$)/;

export const resolve: ResolveHook = (specifier, context, next) => {
  const name = OURS.exec(specifier)?.[0];
  const isLacking = name !== undefined && context.parentURL !== undefined && !isInstalled(name, context.parentURL);
  return next(specifier, isLacking ? { ...context, parentURL: import.meta.url } : context);
};

function isInstalled(name: string, from: string): boolean {
  try {
    return Boolean(createRequire(from).resolve(`${name}/package.json`));
  } catch {
    return false;
  }
}
