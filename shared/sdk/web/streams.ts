import { ReadableStream, TransformStream, WritableStream } from "web-streams-polyfill";

export const create = (): object => ({ ReadableStream, TransformStream, WritableStream });
