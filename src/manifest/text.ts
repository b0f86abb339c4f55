import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";

/** UTF-8, or the UTF-16 that a byte-order mark names -> text with "\n" between lines. */
export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes).replace(/\r\n?/g, "\n");
}
