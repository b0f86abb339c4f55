/** What a pod takes from its node, worked out as kube-scheduler and the kubelet do. */

import { z } from "zod";
import { CPU, isCountedInBytes, MEMORY, type Resources } from "../../engine/index.js";
import { listOf, quantities, text, wholeNumber } from "./schema.js";

export const POD_SLOTS = "pods";

export const requirements = z.object({ requests: quantities, limits: quantities }).nullish();

export const container = z.object({
  name: text,
  restartPolicy: text,
  resources: requirements,
  ports: listOf(
    z.object({ containerPort: wholeNumber, hostPort: wholeNumber, hostIP: text, protocol: text }),
  ),
});

export const containerStatus = z.object({
  name: text,
  allocatedResources: quantities,
  resources: requirements,
  state: z
    .object({
      running: z.object({}).nullish(),
      waiting: z.object({ reason: text, message: text }).nullish(),
      terminated: z.object({ exitCode: wholeNumber, finishedAt: text }).nullish(),
    })
    .nullish(),
});

type Container = z.output<typeof container>;
type ContainerStatus = z.output<typeof containerStatus>;
type Amounts = Record<string, number>;

interface Sizing {
  readonly containers: readonly Container[];
  readonly initContainers: readonly Container[];
  readonly resources?: z.output<typeof requirements>;
  readonly overhead?: Resources | null;
}

export function isSidecar(init: Container): boolean {
  return init.restartPolicy === "Always";
}

export function sumOf(amounts: readonly Resources[]): Resources {
  return amounts.reduce<Amounts>(add, {});
}

/** With `isResizeRefused`, the spec gives sizes that the node will never grant. */
export function podRequest(
  spec: Sizing,
  statuses: readonly ContainerStatus[],
  isResizeRefused: boolean,
): Resources {
  const lasting: Amounts = {};
  const startUp: Amounts = {};
  for (const init of spec.initContainers) {
    const request = containerRequest(init, statuses, isResizeRefused);
    if (isSidecar(init)) add(lasting, request);
    else raise(startUp, add(request, lasting));
  }
  for (const main of spec.containers) add(lasting, containerRequest(main, statuses, isResizeRefused));
  const total = raise(lasting, startUp);

  // The API server takes a missing pod-level request from the containers, or else from the pod's limit.
  const podLevel = { ...spec.resources?.limits, ...total, ...spec.resources?.requests };
  for (const [resource, amount] of Object.entries(podLevel)) {
    if (resource === CPU || resource === MEMORY || resource.startsWith("hugepages-"))
      total[resource] = amount;
  }
  add(total, spec.overhead);

  const request: Amounts = {};
  for (const [resource, amount] of Object.entries(total)) {
    if (amount > 0) request[resource] = roundUp(resource, amount);
  }
  request[POD_SLOTS] = 1;
  return request;
}

/** Limits stand in for missing requests. While a container is resized in place, the larger size counts. */
function containerRequest(
  { name, resources }: Container,
  statuses: readonly ContainerStatus[],
  isResizeRefused: boolean,
): Amounts {
  const status = statuses.find((candidate) => candidate.name === name);
  const request = { ...resources?.limits, ...resources?.requests };
  // A resize changes only CPUs and memory, and a status may list no more than those.
  if (isResizeRefused && (status?.resources || status?.allocatedResources)) {
    Object.assign(request, { [CPU]: 0, [MEMORY]: 0 });
  }
  return raise(raise(request, status?.resources?.requests), status?.allocatedResources);
}

function add(total: Amounts, more: Resources | null | undefined): Amounts {
  for (const [resource, amount] of Object.entries(more ?? {}))
    total[resource] = (total[resource] ?? 0) + amount;
  return total;
}

function raise(total: Amounts, floor: Resources | null | undefined): Amounts {
  for (const [resource, amount] of Object.entries(floor ?? {})) {
    total[resource] = Math.max(total[resource] ?? 0, amount);
  }
  return total;
}

/** To whole bytes or thousandths. The allowance keeps 0.1 + 0.2 from becoming 0.301. */
function roundUp(resource: string, amount: number): number {
  return isCountedInBytes(resource) ? Math.ceil(amount) : Math.ceil(amount * 1000 - 1e-6) / 1000;
}
