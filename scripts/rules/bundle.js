// Loads the checkers in test/rules with the engine, as one bundle. That runs several times faster than under the test runner.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "vite";

/** `patch` may change a source file's text on its way into the bundle. The file itself is never written. */
export async function loadRules(patch = (text) => text) {
  const outDir = mkdtempSync(join(tmpdir(), "headway-rules-"));
  try {
    await build({
      root: fileURLToPath(new URL("../..", import.meta.url)),
      configFile: false,
      logLevel: "error",
      ssr: { noExternal: true },
      plugins: [{ name: "patch", enforce: "pre", transform: patch }],
      build: {
        ssr: "test/rules/suites.ts",
        outDir,
        rolldownOptions: { output: { entryFileNames: "rules.mjs" } },
      },
    });
    return await import(pathToFileURL(join(outDir, "rules.mjs")));
  } finally {
    rmSync(outDir, { recursive: true });
  }
}
