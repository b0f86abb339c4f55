import { isDeepStrictEqual } from "node:util";
import type { z } from "zod";
import type { Backend, Caller, PriorityClass, QueueDefinition } from "../backend/backend.js";
import { HeadwayError } from "../backend/errors.js";
import { describeAmount, formatAmount, ROOT_QUEUE } from "../engine/index.js";
import { noStrategyMessage } from "../manifest/queue.js";
import { visibleTo } from "./access/visibility.js";
import type { ChangeResult } from "./api.js";
import type { Context } from "./context.js";
import type { application, queueChange } from "./schemas/queues.js";
import { definitionsByName, noSuchQueue, viewPreview } from "./views/queues.js";
import { sumAmounts } from "./views/values.js";

type Change = ChangeResult["changes"][number];

interface EditRequest {
  readonly caller: Caller;
  readonly dryRun: boolean;
}

function withoutUnset<Value extends object>(value: Value): Value {
  const entries = Object.entries(value).filter(([, setting]) => setting !== undefined && setting !== null);
  return Object.fromEntries(entries) as Value;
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

function warnOfClosedAbove(
  queue: QueueDefinition,
  definitions: ReadonlyMap<string, QueueDefinition>,
): string[] {
  // A set's loop visits what is added during it, and each name once, so a cycle ends.
  const above = new Set([queue.parent ?? ROOT_QUEUE]);
  for (const name of above) above.add(definitions.get(name)?.parent ?? ROOT_QUEUE);
  above.delete(queue.name);
  return [...above]
    .filter((name) => definitions.get(name)?.closed)
    .map((name) => `Queue ${queue.name} stays closed while ${name}, above it, is closed.`);
}

/** Makes or previews changes to queues and priority classes. */
export class QueueEditor {
  private lastEdit: Promise<unknown> = Promise.resolve();

  constructor(private readonly context: Context) {}

  create(queue: QueueDefinition, request: EditRequest): Promise<ChangeResult> {
    return this.inTurn(request, () => {
      if (definitionsByName(this.context.backend).has(queue.name)) {
        throw new HeadwayError(
          "conflict",
          `Queue ${queue.name} exists already. \`headway queue set\` changes it.`,
        );
      }
      return this.put([queue], [], request);
    });
  }

  change(name: string, change: z.output<typeof queueChange>, request: EditRequest): Promise<ChangeResult> {
    return this.inTurn(request, async () => {
      const definitions = definitionsByName(this.context.backend);
      const current =
        definitions.get(name) ?? (name === ROOT_QUEUE ? { name } : this.requireDefinition(name));
      const changed = withoutUnset({ ...current, ...change }) as QueueDefinition;
      const result = await this.put([changed], [], request);
      if (change.closed !== false) return result;
      return { ...result, warnings: [...result.warnings, ...warnOfClosedAbove(changed, definitions)] };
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
      this.requireDefinition(name);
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

  private requireDefinition(name: string): QueueDefinition {
    const definition = definitionsByName(this.context.backend).get(name);
    if (!definition) throw noSuchQueue(this.context.backend, name);
    return definition;
  }

  /** An edit reads the queues before it writes them, so two at once could lose one. */
  private async inTurn(request: EditRequest, edit: () => Promise<ChangeResult>): Promise<ChangeResult> {
    if (request.dryRun) return edit();
    const result = this.lastEdit.then(edit, edit);
    this.lastEdit = result;
    return result;
  }
}
