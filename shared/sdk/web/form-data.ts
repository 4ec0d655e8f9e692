import { Blob, File, FormData } from "formdata-node";

export const create = (): object => ({ Blob, File, FormData });
