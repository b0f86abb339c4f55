import { hasRoomFor } from "./bounds.js";
import { Cluster } from "./cluster.js";
import { keyOf, matches } from "./labels.js";
import { rulesOf } from "./neighbours.js";
import type { View } from "./restriction.js";
import { findSeats, type Miss } from "./search.js";
import { type Batch, type GangShape, hasTerms, type Placeable } from "./shapes.js";

/** A copy of the nodes with nothing on them, to tell what could ever fit. */
export class EmptyNodes {
  private copy: Cluster | undefined = undefined;
  private version = -1;
  private plainAnswers = new WeakMap<GangShape, boolean>();

  constructor(
    private readonly real: Cluster,
    /** Whether devices that are out of service count, as they will once they are back. */
    private readonly isHopeful: boolean,
  ) {}

  get cluster(): Cluster {
    const { real } = this;
    if (this.copy && this.version === real.version) return this.copy;
    const copy = new Cluster(real.resources, real.transaction, real.layout, null);
    for (const spec of real.specs)
      copy.setNode(spec.name, this.isHopeful ? { ...spec, outOfService: [] } : spec);
    copy.settle();
    this.copy = copy;
    this.version = real.version;
    this.plainAnswers = new WeakMap();
    return copy;
  }

  /** Why the gang would not fit, if it would not. */
  miss(gang: Batch, view: View): Miss | undefined {
    const { cluster } = this;
    const { shape, tasks, tethers } = gang;
    const isPlain = shape.groups.length === 1 && !tethers && view.length === 0 && !tasks.some(hasTerms);
    if (!isPlain) {
      const seats = findSeats(cluster, { shape, tethers, tasks: onTheirOwn(tasks) }, view);
      return typeof seats === "string" ? seats : undefined;
    }
    const fits = this.plainAnswers.get(shape) ?? hasRoomFor(cluster, shape);
    this.plainAnswers.set(shape, fits);
    return fits ? undefined : "room";
  }
}

/** A task that must be near some other job is not oversized because that job is not there. */
function onTheirOwn(tasks: readonly Placeable[]): Placeable[] {
  const rules = new Map(tasks.flatMap(rulesOf).map((rule) => [keyOf(rule), rule]));
  const inward = new Set(
    [...rules].filter(([, rule]) => tasks.some(({ spec }) => matches(spec.labels, rule))).map(([key]) => key),
  );
  return tasks.map(({ shape, spec }) => ({
    shape,
    spec: { ...spec, preferences: undefined, rules: spec.rules?.filter((rule) => inward.has(keyOf(rule))) },
  }));
}
