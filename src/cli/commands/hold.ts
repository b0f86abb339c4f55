import type { Command } from "commander";
import { examples } from "../flags.js";
import { defineChange } from "../several-jobs.js";

export function define(command: Command): void {
  defineChange(command, "hold", "waiting jobs or arrays. A held job blocks nobody").addHelpText(
    "after",
    examples("headway hold 42", "headway hold -u all -q research"),
  );
}
