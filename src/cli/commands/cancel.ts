import type { Command } from "commander";
import { examples } from "../flags.js";
import { defineChange } from "../several-jobs.js";

export function define(command: Command): void {
  defineChange(command, "cancel", "jobs or arrays. A running job gets TERM, and later KILL").addHelpText(
    "after",
    examples("headway cancel 42 43", "headway cancel --mine", "headway cancel -q research --state pending"),
  );
}
