/**
 * The half of a session that lets it run commands. Every port of a host is sent the cookie, but this storage
 * belongs to one origin, and to all of its tabs.
 */

export const KEY_HEADER = "headway-key";

export function storedKey(): string {
  try {
    return localStorage.getItem(KEY_HEADER) ?? "";
  } catch {
    return "";
  }
}

export function storeKey(key: string | null): void {
  try {
    if (key) localStorage.setItem(KEY_HEADER, key);
    else localStorage.removeItem(KEY_HEADER);
  } catch {
    // Where storage is blocked the console still reads, and says why it cannot submit.
  }
}
