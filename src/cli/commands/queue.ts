import type { Command } from "commander";
import { HeadwayError } from "../../backend/errors.js";
import { applyChange } from "../../manifest/queue-changes.js";
import { objectName } from "../../manifest/values.js";
import { type ChangeOptions, type ChangeReport, reportChange } from "../change-report.js";
import type { Client } from "../client/client.js";
import { addKubernetesOptions, withClient } from "../client/pick.js";
import { examples, flag, listFlag, outputOption } from "../flags.js";
import {
  addSettingOptions,
  changeFromOptions,
  parseSettingName,
  type SettingOptions,
} from "../queue-flags.js";

type Options = ChangeOptions & SettingOptions;
type Change = (client: Client, name: string, options: Options) => Promise<ChangeReport>;

export function define(command: Command): void {
  const help = examples(
    "headway queue create research --strategy balance --weight 2 --capability gpus=8",
    "headway queue set research --strategy backfill --dry-run",
    "headway queue set research --deserved gpus=4 --unset capability",
    "headway queue close research",
  );
  const subcommand = (name: string, description: string, change: Change): Command =>
    addKubernetesOptions(command.command(name))
      .optionsGroup("Options:")
      .description(description)
      .argument("<name>", "the queue", flag(objectName))
      .option("--dry-run", "say which jobs would start now, earlier or later, and change nothing")
      .addOption(outputOption())
      .action(async (queue: string, options: Options, self: Command) => {
        reportChange(await withClient(self, (client) => change(client, queue, options)), options);
      });

  command.addHelpText("afterAll", help);
  addSettingOptions(subcommand("create", "Add a queue", createQueue));
  addSettingOptions(subcommand("set", "Change a queue's settings. Running jobs are untouched", setQueue))
    .option("--unset <settings>", "give these settings their defaults again", listFlag(parseSettingName))
    .hook("preAction", (self) => requireSetting(self.opts()));
  subcommand("open", "Let a closed queue take and start jobs again", setClosed(false));
  subcommand("close", "Stop a queue from taking and starting jobs. Running jobs go on", setClosed(true));
  subcommand("delete", "Remove a queue", (client, name, options) => client.deleteQueue(name, options));
}

const createQueue: Change = (client, name, options) =>
  client.createQueue(applyChange({ name }, changeFromOptions(options, { name })), options);

const setQueue: Change = (client, name, options) =>
  client.changeQueue(name, (current) => changeFromOptions(options, current), options);

function setClosed(closed: boolean): Change {
  return (client, name, options) => client.changeQueue(name, () => ({ closed }), options);
}

function requireSetting(options: Options): void {
  if (Object.keys(changeFromOptions(options, { name: "" })).length > 0) return;
  throw new HeadwayError("invalid", "Name a setting to change, as in --strategy backfill or --weight 2.");
}
