import type { Command } from "commander";
import { call } from "../../caller/http.js";
import { findServer } from "../../caller/server-address.js";
import type { UserList } from "../../server/api.js";
import { examples, type OutputFormat, outputOption } from "../flags.js";
import { inform, print, printJson, safeText } from "../output.js";
import { type Column, printTable } from "../table.js";
import { formatClock } from "../wording.js";

interface Options {
  readonly admin?: boolean;
  readonly output?: OutputFormat;
}

const COLUMNS: readonly Column<UserList["users"][number]>[] = [
  { title: "USER", cell: (user) => user.name },
  { title: "ROLE", cell: (user) => (user.admin ? "admin" : "user") },
  { title: "ISSUED", cell: (user) => formatClock(user.createdAt) },
];

export function define(command: Command): void {
  command.addHelpText(
    "after",
    examples("headway user add analyst", "headway user list", "headway user revoke analyst"),
  );
  command
    .command("add")
    .description("Print a new token for a Unix user. It replaces any earlier one")
    .argument("<name>", "the user's login name")
    .option("--admin", "they may change queues, users and everybody's jobs")
    .addOption(outputOption())
    .action(addUser);
  command
    .command("list")
    .description("List the users who have a token")
    .addOption(outputOption())
    .action(listUsers);
  command
    .command("revoke")
    .description("Make a user's token useless. Their jobs go on")
    .argument("<name>", "the user's login name")
    .action(async (name: string) => {
      await call("DELETE /users/:name", { target: name });
      inform(`Revoked the token of ${safeText(name)}.`);
    });
}

async function addUser(name: string, options: Options): Promise<void> {
  const issued = await call("POST /users", { body: { name, admin: options.admin } });
  if (options.output === "json") {
    printJson(issued);
    return;
  }
  print(issued.token);
  const { url } = findServer(process.env);
  inform(`It is shown only once. ${safeText(name)} sets HEADWAY_TOKEN to it, and HEADWAY_URL to ${url}.`);
}

async function listUsers(options: Options): Promise<void> {
  const { users } = await call("GET /users");
  if (options.output === "json") printJson(users);
  else if (users.length > 0) printTable(COLUMNS, users);
  else inform("No user has a token. 'headway user add NAME' gives out one.");
}
