import { isDeepStrictEqual } from "node:util";
import type { z } from "zod";
import type { Backend, Caller, PriorityClass, QueueDefinition } from "../backend/backend.js";
import { HeadwayError } from "../backend/errors.js";
import { describeAmount, formatAmount, ROOT_QUEUE } from "../engine/index.js";
import { noStrategyMessage } from "../manifest/queue.js";
import {
  applyChange,
  checkIsNew,
  requireDefinition,
  warnOfChange,
  withoutUnset,
} from "../manifest/queue-changes.js";
import { AMOUNT_SETTINGS } from "../manifest/queue-settings.js";
import { visibleTo } from "./access/visibility.js";
import type { ChangeResult } from "./api.js";
import type { Context } from "./context.js";
import type { application, queueChange } from "./schemas/queues.js";
import { definitionsByName, viewPreview } from "./views/queues.js";
import { sumAmounts } from "./views/values.js";

type QueueChange = z.output<typeof queueChange>;
type Change = ChangeResult["changes"][number];

interface EditRequest {
  readonly caller: Caller;
  readonly dryRun: boolean;
}

function describeChanges<Item extends { readonly name: string }>(
  kind: Change["kind"],
  items: readonly Item[],
  existing: readonly Item[],
): Change[] {
  const byName = new Map(existing.map((item) => [item.name, item]));
  const seen = new Set<string>();
  return items.map((item) => {
    const { name } = item;
    if (seen.has(name)) throw new HeadwayError("invalid", `${kind} ${name} is given twice.`);
    seen.add(name);
    const old = byName.get(name);
    if (!old) return { kind, name, action: "created" };
    const same = isDeepStrictEqual(withoutUnset(old), withoutUnset(item));
    return { kind, name, action: same ? "unchanged" : "configured" };
  });
}

/** Nodes may come later, so this is no error. Until they do, no other queue can use that resource. */
function warnOfGuarantees(backend: Backend, queues: readonly QueueDefinition[]): string[] {
  const capacity = sumAmounts(backend.engine.nodes().map((node) => node.capacity));
  return queues.flatMap(({ name, guarantee = {} }) =>
    Object.entries(guarantee).flatMap(([resource, amount]) => {
      const total = capacity[resource] ?? 0;
      if (amount <= total) return [];
      return `Queue ${name} is guaranteed ${describeAmount(resource, amount)}, but the nodes have ${formatAmount(resource, total)}.`;
    }),
  );
}

/** The change, with each map of amounts laid over the present one if `merge`. A resource that is null goes. */
function resolveAmounts(change: QueueChange, current: QueueDefinition, merge: boolean): object {
  const maps = AMOUNT_SETTINGS.flatMap((setting) => {
    if (!change[setting]) return [];
    const all = Object.entries({ ...(merge && current[setting]), ...change[setting] });
    const amounts = all.filter(([, amount]) => amount !== null);
    return [[setting, merge && amounts.length === 0 ? null : Object.fromEntries(amounts)]];
  });
  return { ...change, ...Object.fromEntries(maps) };
}

/** Makes or previews changes to queues and priority classes. */
export class QueueEditor {
  private lastEdit: Promise<unknown> = Promise.resolve();

  constructor(private readonly context: Context) {}

  create(queue: QueueDefinition, request: EditRequest): Promise<ChangeResult> {
    return this.inTurn(request, () => {
      checkIsNew(this.context.backend.listQueues(), queue.name);
      return this.put([queue], [], request);
    });
  }

  change(
    name: string,
    change: QueueChange,
    request: EditRequest & { merge: boolean },
  ): Promise<ChangeResult> {
    return this.inTurn(request, () => {
      const current = requireDefinition(this.context.backend.listQueues(), name);
      return this.put([applyChange(current, resolveAmounts(change, current, request.merge))], [], request);
    });
  }

  apply(
    { queues, priorityClasses, warnings }: z.output<typeof application>,
    request: EditRequest,
  ): Promise<ChangeResult> {
    return this.inTurn(request, async () => {
      // A manifest seldom has a status, and applying it again must not open a queue that was closed.
      const existing = definitionsByName(this.context.backend);
      const stated = queues.map((queue) =>
        withoutUnset({ closed: existing.get(queue.name)?.closed, ...queue }),
      );
      const result = await this.put(stated, priorityClasses, request);
      if (!request.dryRun) {
        const { log } = this.context;
        for (const warning of warnings) log.warn(warning);
        for (const { name, strategy } of queues) if (!strategy) log.info(noStrategyMessage(name));
      }
      return { ...result, warnings: [...warnings, ...result.warnings] };
    });
  }

  delete(name: string, request: EditRequest): Promise<ChangeResult> {
    return this.inTurn(request, async () => {
      const { backend, forecaster } = this.context;
      const changes: Change[] = [{ kind: "Queue", name, action: "deleted" }];
      if (!request.dryRun) {
        await backend.deleteQueue(name);
        return this.report(changes, request);
      }
      backend.checkDeleteQueue(name);
      const moves = await forecaster.previewEdit({ set: [], remove: [name] });
      return { changes, warnings: [], preview: viewPreview(visibleTo(request.caller, backend), moves) };
    });
  }

  private async put(
    queues: readonly QueueDefinition[],
    classes: readonly PriorityClass[],
    request: EditRequest,
  ): Promise<ChangeResult> {
    const { backend, forecaster } = this.context;
    const changes = [
      ...describeChanges("Queue", queues, [{ name: ROOT_QUEUE }, ...backend.listQueues()]),
      ...describeChanges("PriorityClass", classes, backend.listPriorityClasses()),
    ];
    const warnings = [
      ...warnOfChange(backend.listQueues(), queues),
      ...warnOfGuarantees(backend, queues),
      ...((await backend.accounts?.checkUsersOf(queues)) ?? []),
    ];
    if (!request.dryRun) {
      await backend.apply(queues, classes);
      return { ...this.report(changes, request), warnings };
    }
    backend.checkApply(queues, classes);
    const moves = await forecaster.previewEdit({ set: queues, remove: [] });
    return { changes, warnings, preview: viewPreview(visibleTo(request.caller, backend), moves) };
  }

  private report(changes: Change[], { caller }: EditRequest): ChangeResult {
    for (const { kind, name, action } of changes) {
      if (action !== "unchanged") this.context.log.info(`${kind} '${name}' ${action} by ${caller.name}`);
    }
    return { changes, warnings: [], preview: null };
  }

  /** An edit reads the queues before it writes them, so two at once could lose one. */
  private async inTurn(request: EditRequest, edit: () => Promise<ChangeResult>): Promise<ChangeResult> {
    if (request.dryRun) return edit();
    const result = this.lastEdit.then(edit, edit);
    this.lastEdit = result;
    return result;
  }
}
