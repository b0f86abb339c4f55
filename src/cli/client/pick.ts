/** The one place where a command finds out which driver it speaks to. */

import type { Command } from "commander";
import { HeadwayError } from "../../backend/errors.js";
import { call } from "../../caller/http.js";
import { ServerUnreachable } from "../../caller/server-address.js";
import type { Client } from "./client.js";
import { localClient } from "./local.js";

/** Headings of the help. A flag under one of them is refused on the other driver. */
export const ON_ONE_MACHINE = "On one machine:";
export const ON_KUBERNETES = "On Kubernetes:";

const HINTS: Readonly<Record<string, string>> = {
  "--namespace": " For the -n of Slurm and MPI, use --replicas or --cpus.",
};

/** Starts the group of flags for Kubernetes: add it last, and the command's own such flags after it. */
export function addKubernetesOptions(command: Command): Command {
  return command
    .optionsGroup(ON_KUBERNETES)
    .option("--kubeconfig <file>", "your credentials (default: as for kubectl)");
}

export async function withClient<T>(command: Command, use: (client: Client) => Promise<T>): Promise<T> {
  const client = await pickClient(command);
  try {
    return await use(client);
  } finally {
    await client.close();
  }
}

async function pickClient(command: Command): Promise<Client> {
  if (await isKubernetes(command.opts())) {
    refuseFlags(command, ON_ONE_MACHINE, "works on one machine, not on Kubernetes");
    const { kubernetesClient } = await import("./kubernetes.js");
    return kubernetesClient(command.opts());
  }
  refuseFlags(command, ON_KUBERNETES, "needs Kubernetes, and this server runs plain processes");
  return localClient;
}

/** A cluster takes changes whether or not its scheduler is in reach. */
async function isKubernetes({
  kubeconfig,
  image,
}: {
  kubeconfig?: string;
  image?: string;
}): Promise<boolean> {
  if (kubeconfig !== undefined) return true;
  try {
    return (await call("GET /info")).mode === "kubernetes";
  } catch (error) {
    if (error instanceof ServerUnreachable && image !== undefined) return true;
    throw error;
  }
}

function refuseFlags(command: Command, heading: string, fault: string): void {
  const stray = command.options.find(
    (it) => it.helpGroupHeading === heading && command.getOptionValueSource(it.attributeName()) === "cli",
  );
  if (!stray?.long) return;
  const name = stray.short ? `${stray.short} (${stray.long})` : stray.long;
  throw new HeadwayError("unsupported", `${name} ${fault}.${HINTS[stray.long] ?? ""}`);
}
