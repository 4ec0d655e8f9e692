import { posix } from "node:path";

export const isPackagePath = (path: string): boolean => /(^|\/)node_modules(\/|$)/i.test(path);

/** The folder of the package that a file belongs to, if it does. */
export const packageOf = (path: string): string | undefined => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0];

/** Whether a path is normalised, stays inside its folder and keeps out of git's, so that `pull` may write to it. */
export const isInsidePath = (path: string): boolean =>
  path === posix.normalize(path) && !/^\/|^\.$|^[a-z]:|[\\\p{Cc}]|(^|\/)(\.\.|\.git)(\/|$)|\/$/iu.test(path);

/** Whether it can be one of the project's own files. */
export const isProjectPath = (path: string): boolean => isInsidePath(path) && !isPackagePath(path);
