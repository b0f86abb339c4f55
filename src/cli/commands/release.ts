import type { Command } from "commander";
import { examples } from "../flags.js";
import { defineChange } from "../several-jobs.js";

export function define(command: Command): void {
  defineChange(command, "release", "held jobs or arrays. Each gets its old place back").addHelpText(
    "after",
    examples("headway release 42", "headway release --mine"),
  );
}
