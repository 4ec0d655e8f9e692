import { hash } from "node:crypto";
import { v5 } from "uuid";

const NAMESPACE = "6f1d3c5e-8a0b-4c57-9e2d-41b7a9c3f860";

export const contentHash = (text: string): string => hash("sha256", text);

const permanentId = (...parts: string[]): string => v5(Buffer.from(parts.join("/")), NAMESPACE);

// Ids follow from names, so they are the same after a rollback, in a local test, and in staging and production.
export const processId = (project: string, name: string): string => permanentId("process", project, name);
export const logicId = (project: string, name: string): string => permanentId("logic", project, name);
export const libraryId = (name: string): string => permanentId("library", name);

/** A trigger of another type is another trigger, since what is remembered of one means nothing to the other. */
export const triggerId = (project: string, { type, name }: { type: string; name: string }): string =>
  permanentId("trigger", project, type, name);
