import type { Command, Option } from "commander";
import { HeadwayError } from "../../backend/errors.js";
import { stateDirectory, usersDirectory } from "../../backend/home.js";
import { CPU, MEMORY } from "../../engine/resources/units.js";
import type { LogSettings } from "../../server/log.js";
import type { DriverOptions, ServeOptions } from "../../server/serve.js";
import { amountFlag, durationFlag, examples, integerFlag, listFlag } from "../flags.js";
import { keepHeapSmall } from "../heap.js";
import { commander } from "../libraries.js";

const DEFAULT_PORT = 7717;

interface Flags {
  readonly port: number;
  readonly host: string;
  readonly allowHost?: string[];
  readonly tlsCert?: string;
  readonly tlsKey?: string;
  readonly tokenFile?: string;
  readonly publicMetrics?: true;
  readonly notice?: string;
  readonly legacyBlocking?: true;
  readonly logLevel: LogSettings["level"];
  readonly logFormat: LogSettings["format"];
  readonly cpus?: number;
  readonly memory?: number;
  readonly gpus?: number;
  readonly grace?: number;
  readonly keepFor?: number;
  readonly keepJobs?: number;
  readonly maxLogSize?: number;
  readonly kubernetes?: true;
  readonly kubeconfig?: string;
  readonly schedulerName?: string[];
  readonly leaderElection: boolean;
  readonly standby?: boolean;
  readonly leaseNamespace?: string;
  readonly leaseDuration?: number;
  readonly volumeTimeout?: number;
}

const LOCAL_GROUP = "On this machine:";
const KUBERNETES_GROUP = "On Kubernetes:";

export function define(command: Command): void {
  command
    .optionsGroup(LOCAL_GROUP)
    .option("--cpus <n>", "CPUs to hand out (default: detected)", amountFlag(CPU))
    .option(
      "--memory <quantity>",
      "memory to hand out, such as 256Gi (default: detected)",
      amountFlag(MEMORY),
    )
    .option("--gpus <n>", "GPUs to hand out (default: detected)", integerFlag(0, 4096))
    .option(
      "--grace <duration>",
      "time from TERM to KILL (default: 10s, and 30s for a preemption)",
      durationFlag,
    )
    .option(
      "--keep-for <duration>",
      "how long finished jobs and their logs are kept (default: for ever)",
      durationFlag,
    )
    .option("--keep-jobs <n>", "the most finished jobs to keep (default: all)", integerFlag(1))
    .option(
      "--max-log-size <quantity>",
      "the most log to keep for a task (default: 10Gi)",
      amountFlag(MEMORY),
    );
  command
    .optionsGroup(KUBERNETES_GROUP)
    .option("--kubernetes", "schedule a cluster's pods")
    .option("--kubeconfig <file>", "(default: $KUBECONFIG, ~/.kube/config or the pod's service account)")
    .option(
      "--scheduler-name <name>",
      "whose pods to take; may be repeated (default: headway)",
      listFlag(String),
    )
    .option("--no-leader-election", "schedule without holding a Lease")
    .option("--standby", "answer questions, and never schedule or write")
    .option("--lease-namespace <name>", "where the Lease is kept")
    .option("--lease-duration <duration>", "how long a standby waits for a silent leader", durationFlag)
    .option(
      "--volume-timeout <duration>",
      "how long a gang keeps its room while no volume comes",
      durationFlag,
    );
  command
    .optionsGroup("Listening:")
    .option("--port <n>", "0 picks a free one", integerFlag(0, 65_535), DEFAULT_PORT)
    .option("--host <address>", "0.0.0.0 lets other machines in", "127.0.0.1")
    .option(
      "--allow-host <name>",
      "another name that clients may call the server by; may be repeated",
      listFlag(String),
    )
    .option("--tls-cert <file>", "serve HTTPS with this PEM certificate")
    .option("--tls-key <file>", "the certificate's PEM key")
    .option("--token-file <file>", "the admin's token (default: one made in the state directory)")
    .option("--public-metrics", "serve /metrics without a token");
  command
    .optionsGroup("Options:")
    .option("--legacy-blocking", "both creationtime-* strategies block, and neither priority-* one does")
    .option("--notice <text>", "a message to show on every page of the console")
    .addOption(
      choice("--log-level <level>", ["debug", "info", "warn", "error"], "info").env("HEADWAY_LOG_LEVEL"),
    )
    .addOption(choice("--log-format <format>", ["text", "json"], "text"))
    .addHelpText(
      "after",
      examples(
        "headway serve",
        "headway serve --gpus 8 --cpus 64 --memory 512Gi",
        "headway serve --host 0.0.0.0 --tls-cert cert.pem --tls-key key.pem",
        "headway serve --kubernetes --scheduler-name volcano",
      ),
    )
    .action(async (flags: Flags) => {
      refuseOtherModesFlags(command, flags);
      await serve(toOptions(flags), { level: flags.logLevel, format: flags.logFormat });
    });
}

function choice(flags: string, choices: readonly string[], preset: string): Option {
  return new commander.Option(flags, "of the log, on stderr").choices(choices).default(preset);
}

function refuseOtherModesFlags(command: Command, { kubernetes }: Flags): void {
  const stray = command.options.find(
    (option) =>
      option.helpGroupHeading === (kubernetes ? LOCAL_GROUP : KUBERNETES_GROUP) &&
      command.getOptionValueSource(option.attributeName()) === "cli",
  );
  if (stray)
    throw new HeadwayError(
      "invalid",
      `${stray.long} ${kubernetes ? "does not go with" : "needs"} --kubernetes.`,
    );
}

function toDriverOptions(flags: Flags): DriverOptions {
  if (!flags.kubernetes) {
    const { cpus, memory, gpus, grace, keepFor, keepJobs, maxLogSize } = flags;
    return {
      mode: "local",
      usersDirectory: usersDirectory(process.env),
      cpus,
      memory,
      gpus,
      grace,
      keepFor,
      keepJobs,
      maxLogSize,
    };
  }
  const { kubeconfig, schedulerName = ["headway"], leaderElection, leaseNamespace, leaseDuration } = flags;
  return {
    mode: "kubernetes",
    kubeconfig,
    schedulerNames: schedulerName,
    leaderElection,
    standby: flags.standby,
    leaseNamespace,
    leaseSeconds: leaseDuration,
    volumeSeconds: flags.volumeTimeout,
  };
}

function toOptions(flags: Flags): ServeOptions {
  const { host, port, tlsCert: cert, tlsKey: key, tokenFile, notice } = flags;
  if ((cert === undefined) !== (key === undefined)) {
    throw new HeadwayError("invalid", "TLS needs both --tls-cert and --tls-key.");
  }
  // Node would listen on every address, which an unset shell variable must not bring about.
  if (host.trim() === "") throw new HeadwayError("invalid", "--host is empty.");
  return {
    home: stateDirectory(process.env),
    driver: toDriverOptions(flags),
    legacyBlocking: flags.legacyBlocking ?? false,
    host,
    port,
    allowedHosts: flags.allowHost ?? [],
    tlsFiles: cert === undefined || key === undefined ? undefined : { cert, key },
    tokenFile,
    publicMetrics: flags.publicMetrics ?? false,
    notice,
  };
}

async function serve(options: ServeOptions, logSettings: LogSettings): Promise<void> {
  keepHeapSmall();
  const { createLog } = await import("../../server/log.js");
  const { startServer } = await import("../../server/serve.js");
  const log = createLog(logSettings);
  const stopSignal = firstStopSignal();
  const server = await startServer(options, log);

  log.info(`Stopping on ${await stopSignal}. Running jobs go on.`);
  await server.stop();
}

/** A second signal finds no listener, and so ends the process at once. */
function firstStopSignal(): Promise<NodeJS.Signals> {
  return new Promise((resolve) => {
    const stop = (signal: NodeJS.Signals): void => {
      process.off("SIGINT", stop).off("SIGTERM", stop);
      resolve(signal);
    };
    process.on("SIGINT", stop).on("SIGTERM", stop);
  });
}
