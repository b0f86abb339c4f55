import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readTextFile } from "../../src/manifest/read-file.js";
import { decodeText } from "../../src/manifest/text.js";

const LINES = ["kind", "é 語", "", "🙂"];

test.each([
  ["UTF-8", (text) => Buffer.from(text)],
  ["UTF-8 with a mark", (text) => Buffer.from(`\ufeff${text}`)],
  ["UTF-16LE with a mark", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
  ["UTF-16BE with a mark", (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16()],
])("%s gives the same text with any line ends", (_, encode) => {
  for (const end of ["\n", "\r\n", "\r"]) expect(decodeText(encode(LINES.join(end)))).toBe(LINES.join("\n"));
});

test("a comment in another encoding spoils nothing else", () => {
  expect(decodeText(Buffer.from("# Jos\xe9\nname: a", "latin1"))).toBe("# Jos\ufffd\nname: a");
});

test("UTF-16 without a mark is refused by name", async () => {
  const folder = mkdtempSync(join(tmpdir(), "headway-text-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "a.yaml"), "kind: Queue", "utf16le");
  await expect(readTextFile(join(folder, "a.yaml"), 100)).rejects.toThrow("UTF-16 without a byte-order mark");
});
