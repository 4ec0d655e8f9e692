/** A byte-order mark and CRLF make no difference to a project. */
export const cleanText = (text: string): string => text.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n");

/** Throws unless the bytes are UTF-8. */
export const decodeSource = (bytes: Uint8Array): string =>
  cleanText(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
