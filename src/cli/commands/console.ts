import { spawn } from "node:child_process";
import type { Command } from "commander";
import { call } from "../../caller/http.js";
import { findServer } from "../../caller/server-address.js";
import { examples, type OutputFormat, outputOption } from "../flags.js";
import { inform, print, printJson, safeText } from "../output.js";
import { formatClock } from "../wording.js";

export function define(command: Command): void {
  command
    .option("--no-open", "only print the link")
    .addOption(outputOption())
    .addHelpText("after", examples("headway console", "headway console --no-open"))
    .action(async (options: { open: boolean; output?: OutputFormat }) => {
      const { path, expiresAt } = await call("POST /sign-in-links");
      const url = findServer(process.env).url + path;
      if (options.output === "json") {
        printJson({ url, expiresAt });
        return;
      }
      print(safeText(url));
      inform(`This link signs you in. It works once, until ${formatClock(expiresAt)}.`);
      if (options.open && process.stdout.isTTY) openInBrowser(url);
    });
}

function openInBrowser(url: string): void {
  const onMac = process.platform === "darwin";
  if (!onMac && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY) return;
  spawn(onMac ? "open" : "xdg-open", [url], { detached: true, stdio: "ignore" })
    .on("error", () => inform("No browser could be opened: copy the link into one."))
    .unref();
}
