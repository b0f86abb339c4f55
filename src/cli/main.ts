#!/usr/bin/env node
import { spareSharedOutput } from "../caller/shared-output.js";

spareSharedOutput();

// A reader such as `head` may leave early, which is no failure of ours.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code === "EPIPE") process.exit();
  process.stderr.write(`error: Cannot write the output: ${error.message}\n`);
  process.exit(1);
});
process.stderr.on("error", () => {});

const { run } = await import("./program.js");
await run(process.argv.slice(2));
