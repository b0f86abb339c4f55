import type { Resources, TaskSpec } from "../model.js";
import { addNeeds, type Need, type ResourceTable, toNeeds, type Vector } from "../resources/amounts.js";
import { MEMORY } from "../resources/units.js";
import type { Node, Occupant } from "./node.js";
import type { Tethers } from "./topology.js";

/** What tasks have in common when they fit on the same nodes. It remembers the last search for room. */
export class TaskShape {
  /** The nodes that had room at the cluster's version `searchedAt`. */
  roomyNodes: Node[] = [];
  searchedAt = -1;
  readonly gangsByCount = new Map<number, GangShape>();

  constructor(
    readonly key: string,
    readonly needs: readonly Need[],
    readonly pool: string | undefined,
  ) {}
}

/** A task that the search can place. */
export interface Placeable extends Occupant {
  readonly shape: TaskShape;
}

export function hasTerms({ spec }: Placeable): boolean {
  return Boolean(spec.rules?.length || spec.spread?.length || spec.claims?.length);
}

/** Tasks that start together or not at all. */
export interface Batch {
  readonly tasks: readonly Placeable[];
  readonly shape: GangShape;
  readonly tethers: Tethers | undefined;
}

export interface TaskGroup {
  readonly shape: TaskShape;
  readonly count: number;
}

/** What bids have in common when they ask for the same tasks. */
export class GangShape {
  readonly total: readonly Need[];
  /**
   * Gangs of one family differ only in `size`, their memory, so one that fails shows that no larger one fits.
   * Memory is set apart because it is the one amount that often differs from job to job.
   */
  readonly family: string;
  readonly size: number;

  /** The need that is the largest part of the cluster, as of the nodes' version `describedAt`. */
  dominant: Need | undefined = undefined;
  describedAt = -1;

  constructor(
    readonly groups: readonly TaskGroup[],
    memory: number,
  ) {
    const total: Vector = [];
    for (const { shape, count } of groups) addNeeds(total, shape.needs, count);
    this.total = toNeeds(total);

    const [only] = groups;
    if (only && groups.length === 1) {
      const needs = only.shape.needs.map((need) => (need.resource === memory ? "memory" : keyOfNeed(need)));
      this.family = `${only.count}x${needs.join()}@${JSON.stringify(only.shape.pool)}`;
      this.size = total[memory] ?? 0;
    } else {
      this.family = groups.map(({ shape, count }) => `${count}x${shape.key}`).join("+");
      this.size = 0;
    }
  }
}

/** Beyond this many shapes the table starts afresh, so that odd requests can't pile up for ever. */
const MOST_SHAPES = 20_000;

/** Gives equal requests one shape, so that they share what is known about it. */
export class ShapeTable {
  private readonly byKey = new Map<string, TaskShape>();
  private readonly bySpec = new WeakMap<TaskSpec, TaskShape>();
  private readonly memory: number;

  constructor(private readonly resources: ResourceTable) {
    this.memory = resources.numberOf(MEMORY);
  }

  ofTask(spec: TaskSpec): TaskShape {
    let shape = this.bySpec.get(spec);
    if (!shape) {
      shape = this.ofRequest(spec.request, spec.pool);
      this.bySpec.set(spec, shape);
    }
    return shape;
  }

  ofRequest(request: Resources, pool?: string): TaskShape {
    const needs = toNeeds(this.resources.toVector(request));
    const key = `${needs.map(keyOfNeed).join()}@${JSON.stringify(pool)}`;
    let shape = this.byKey.get(key);
    if (!shape) {
      if (this.byKey.size >= MOST_SHAPES) this.byKey.clear();
      shape = new TaskShape(key, needs, pool);
      this.byKey.set(key, shape);
    }
    return shape;
  }

  ofGang(tasks: readonly { readonly shape: TaskShape }[]): GangShape {
    const shape = tasks[0]?.shape;
    if (shape && tasks.every((task) => task.shape.key === shape.key)) {
      let gang = shape.gangsByCount.get(tasks.length);
      if (!gang) {
        gang = new GangShape([{ shape, count: tasks.length }], this.memory);
        shape.gangsByCount.set(tasks.length, gang);
      }
      return gang;
    }
    const groups = new Map<string, TaskGroup>();
    for (const { shape } of tasks) {
      groups.set(shape.key, { shape, count: (groups.get(shape.key)?.count ?? 0) + 1 });
    }
    return new GangShape([...groups.values()], this.memory);
  }
}

function keyOfNeed({ resource, amount }: Need): string {
  return `${resource}:${amount}`;
}
