import { spawn } from "@lydell/node-pty";
import { onTestFinished } from "vitest";
import { type TestServer, until } from "./server.js";

/** Runs a client on a real pseudo-terminal of 80 by 24. */
export function onTerminal(server: TestServer, program: string, args: string[], path = process.env.PATH) {
  const env = { PATH: path, HEADWAY_HOME: server.home, PS1: "ready> ", TERM: "dumb" };
  const terminal = spawn(program, args, { cols: 80, rows: 24, cwd: server.dir, env });
  let unread = "";
  terminal.onData((text) => {
    unread += text;
  });
  onTestFinished(() => terminal.kill("SIGKILL"));

  /** Waits for this text, after all that was waited for before. */
  async function shows(text: string) {
    await until(() => unread.includes(text), text).catch((error) => {
      throw new Error(`${error.message}, after ${JSON.stringify(unread.slice(-500))}`);
    });
    unread = unread.slice(unread.indexOf(text) + text.length);
  }

  return {
    shows,
    async type(keys: string, answer = "") {
      terminal.write(keys);
      await shows(answer);
    },
    resize: (columns: number, rows: number) => terminal.resize(columns, rows),
    kill: (signal: string) => terminal.kill(signal),
    exitCode: new Promise((resolve) => terminal.onExit(({ exitCode }) => resolve(exitCode))),
  };
}
