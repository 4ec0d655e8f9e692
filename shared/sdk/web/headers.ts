import { Headers } from "headers-polyfill";

export const create = (): object => ({ Headers });
