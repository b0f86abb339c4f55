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
  readonly group?: boolean;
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
    examples(
      "headway user add analyst",
      "headway user add --group lab",
      "headway user list",
      "headway user revoke analyst",
    ),
  );
  command
    .command("add")
    .description("Let a Unix user in, and print their new token. It replaces any earlier one")
    .argument("<name>", "the user's login name")
    .option("--group", "the name is a Unix group's: add each member who has no token")
    .option("--admin", "they may change queues, users and everybody's jobs")
    .addOption(outputOption())
    .action((name: string, options: Options) => (options.group ? addGroup : addUser)(name, options));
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
  const settings = `HEADWAY_TOKEN to it, and HEADWAY_URL to ${findServer(process.env).url}`;
  inform(
    issued.delivered
      ? `${safeText(name)} can now use headway on this machine, with nothing to set. The token is for other machines and the API.`
      : `It is shown only once. ${safeText(name)} sets ${settings}.`,
  );
}

async function addGroup(name: string, options: Options): Promise<void> {
  const result = await call("POST /user-groups", { body: { name, admin: options.admin } });
  if (options.output === "json") {
    printJson(result);
    return;
  }
  for (const { name, token, delivered } of result.added) {
    if (delivered) inform(`Added ${safeText(name)}.`);
    else print(`${safeText(name)} sets HEADWAY_TOKEN to ${token}`);
  }
  if (result.kept.length > 0)
    inform(`These keep the tokens that they have: ${safeText(result.kept.join(", "))}.`);
  else if (result.added.length === 0) inform(`Group ${safeText(name)} has no members to add.`);
}

async function listUsers(options: Options): Promise<void> {
  const { users } = await call("GET /users");
  if (options.output === "json") printJson(users);
  else if (users.length > 0) printTable(COLUMNS, users);
  else inform("No user has a token. 'headway user add NAME' gives out one.");
}
