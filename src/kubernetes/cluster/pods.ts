/** Every pod in the cluster: ours as members of groups, and other schedulers' as tasks that only take up room. */

import { isDeepStrictEqual } from "node:util";
import type { Engine, ForeignTaskSpec } from "../../engine/index.js";
import type { Pod } from "../objects/pod.js";
import type { Placement } from "../placement/placement.js";
import { type Group, Member } from "./group.js";
import type { Jobs } from "./jobs.js";
import { groupOfPod } from "./naming.js";

class Stranger {
  readonly job = undefined;
  task: ForeignTaskSpec | undefined = undefined;

  constructor(
    public pod: Pod,
    readonly group: Group | undefined,
  ) {}

  get node(): string | undefined {
    return this.pod.node;
  }
}

type Entry = Member | Stranger;

export interface PodsContext {
  readonly engine: Engine;
  readonly jobs: Jobs;
  readonly placement: Placement;
  readonly isOurs: (pod: Pod) => boolean;
}

export class Pods {
  private readonly byKey = new Map<string, Entry>();

  constructor(private readonly context: PodsContext) {}

  /** `pod` is undefined for one that was deleted. */
  set(key: string, pod: Pod | undefined, now: number): void {
    const old = this.byKey.get(key);
    const stays =
      old && pod && old.pod.uid === pod.uid && groupOfPod(old.pod).podGroup === groupOfPod(pod).podGroup;
    if (old && !stays) this.remove(key, old, now);
    if (!pod) return;

    const entry = stays ? old : this.add(key, pod, now);
    if (entry instanceof Member && pod.node && pod.node !== entry.node) this.context.jobs.takeBack(entry);
    const isEcho = entry instanceof Member && showsOnlyItsBinding(entry, pod);
    entry.pod = pod;
    this.context.placement.notePod(entry);
    if (isEcho) this.context.jobs.touch(entry.group);
    else if (entry instanceof Member) this.context.jobs.touchMember(entry);
    else this.context.placement.tracker.keepUp(entry, () => this.translateStranger(entry));
  }

  strangers(): Pod[] {
    return [...this.byKey.values()].filter((entry) => entry instanceof Stranger).map(({ pod }) => pod);
  }

  private add(key: string, pod: Pod, now: number): Entry {
    const { jobs, isOurs } = this.context;
    let entry: Entry;
    if (isOurs(pod)) {
      const group = jobs.obtain(groupOfPod(pod), pod, now);
      entry = new Member(pod, group, now);
      group.members.set(pod.uid, entry);
      jobs.owners.linkReference(group, pod.owner);
    } else {
      const group = pod.groupName ? jobs.obtain(groupOfPod(pod), pod, now) : undefined;
      entry = new Stranger(pod, group);
      if (group) group.strangers += 1;
    }
    this.byKey.set(key, entry);
    return entry;
  }

  private remove(key: string, entry: Entry, now: number): void {
    this.byKey.delete(key);
    this.context.placement.notePod(entry, true);
    if (entry instanceof Member) {
      entry.gone = true;
      entry.group.members.delete(entry.pod.uid);
    } else {
      if (entry.task) this.context.engine.removeForeignTask(entry.task.id);
      if (entry.group) entry.group.strangers -= 1;
    }
    if (entry.group) this.context.jobs.release(entry.group, now);
  }

  private translateStranger(stranger: Stranger): void {
    const { engine, placement } = this.context;
    const task = placement.foreignTask(stranger);
    if (isDeepStrictEqual(task, stranger.task)) return;
    if (task) engine.setForeignTask(task);
    else if (stranger.task) engine.removeForeignTask(stranger.task.id);
    stranger.task = task;
  }
}

/** The engine has counted the pod on that node since it put it there, so a burst of bindings costs it nothing more. */
function showsOnlyItsBinding({ pod: old, chosenNode }: Member, pod: Pod): boolean {
  return (
    old.node === undefined &&
    pod.node !== undefined &&
    pod.node === chosenNode &&
    !(pod.deleting || pod.outcome || pod.cooldown) &&
    pod.needs === old.needs &&
    pod.role === old.role &&
    pod.preemptible === old.preemptible &&
    isDeepStrictEqual(pod.labels, old.labels)
  );
}
