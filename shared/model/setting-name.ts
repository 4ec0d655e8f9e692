/** `maxBody` is set by `LOGICRAIL_MAX_BODY`. */
export function settingName(key: string): string {
  return `LOGICRAIL_${key.replace(/[A-Z]/g, "_$&").toUpperCase()}`;
}
