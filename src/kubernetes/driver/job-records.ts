/** Groups as the jobs that the API and the console show. */

import type { JobEvent, JobQuery, JobRecord, PodHealth } from "../../backend/backend.js";
import { hasWords, searchWords } from "../../backend/job-search.js";
import type { Cluster } from "../cluster/cluster.js";
import { bySubmission, type Group } from "../cluster/group.js";
import { podHealth, whyDegraded } from "../cluster/pod-health.js";
import { POD_SLOTS } from "../objects/requests.js";

/** Kubernetes keeps no deleted job. These stay, so that `wait` and `why` can still tell what became of one. */
const MAX_DELETED = 1000;

export class JobRecords {
  private readonly deleted = new Map<string, Group>();

  private readonly live: ReadonlyMap<string, Group>;

  constructor(
    private readonly cluster: Cluster,
    private readonly now: () => number,
  ) {
    this.live = cluster.jobs.byId;
  }

  noteDropped(group: Group): void {
    this.deleted.delete(group.id);
    this.deleted.set(group.id, group);
    const [oldest = ""] = this.deleted.keys();
    if (this.deleted.size > MAX_DELETED) this.deleted.delete(oldest);
  }

  /** A name without a namespace will do, if only one job has it. */
  find(id: string): JobRecord[] {
    const group = this.groupOf(id);
    return group ? [this.recordOf(group)] : [];
  }

  history(id: string): readonly JobEvent[] {
    return this.groupOf(id)?.history ?? [];
  }

  list(query: JobQuery): { jobs: JobRecord[]; total: number } {
    const { id, states, queues, user, users, except, newestFirst, offset = 0, limit = Infinity } = query;
    const words = searchWords(query.search);
    const leftOut = except === undefined ? undefined : this.groupOf(except, users);
    const matching = (id === undefined ? this.all() : [this.groupOf(id, users) ?? []].flat())
      .filter(
        (group) =>
          (states === undefined || states.some((state) => state === group.state)) &&
          (queues === undefined || queues.has(group.summary.queue)) &&
          (users?.has(group.naming.namespace) ?? true) &&
          (user === undefined || group.naming.namespace === user) &&
          (group.finishedAt ?? Infinity) >= (query.since ?? -Infinity) &&
          group !== leftOut &&
          hasWords({ id: group.id, alias: group.naming.name, text: group.id.toLowerCase() }, words),
      )
      .filter((group) => !query.nodes || runsOn(group, query.nodes))
      .filter((group) => !query.degraded || whyDegraded(group, this.cluster) !== undefined)
      .sort(bySubmission);
    if (newestFirst) matching.reverse();
    return {
      jobs: matching.slice(offset, offset + limit).map((group) => this.recordOf(group)),
      total: matching.length,
    };
  }

  /** A job also answers to the names of its PodGroup and of its pods' owners. */
  private groupOf(id: string, among?: ReadonlySet<string>): Group | undefined {
    const exact = [this.live.get(id), this.deleted.get(id)].find((group) => group && isShown(group));
    if (exact) return exact;
    const [name, namespace] = id.split("/", 2).reverse();
    const near = this.all().filter(({ naming }) =>
      namespace === undefined ? (among?.has(naming.namespace) ?? true) : naming.namespace === namespace,
    );
    const named = near.filter(({ naming }) => naming.name === name);
    const isAlias = ({ naming, owners }: Group): boolean =>
      naming.podGroup === name || owners.some((owner) => owner.name === name);
    const [only, other] = named.length > 0 ? named : near.filter(isAlias);
    return other ? undefined : only;
  }

  private recordOf(group: Group): JobRecord {
    return recordOf(group, group.outcome ? undefined : podHealth(group, this.cluster, this.now()));
  }

  private all(): Group[] {
    const deleted = [...this.deleted.values()].filter(({ id }) => !this.live.has(id));
    return [...deleted, ...this.live.values()].filter(isShown);
  }
}

function isShown(group: Group): boolean {
  return group.state !== undefined && (group.strangers === 0 || group.members.size > 0);
}

function runsOn({ members }: Group, nodes: ReadonlySet<string>): boolean {
  return [...members.values()].some(({ node }) => node !== undefined && nodes.has(node));
}

function recordOf(group: Group, pods: PodHealth | undefined): JobRecord {
  const { [POD_SLOTS]: _, ...resources } = group.size.request;
  const placed = [...group.members.values()].filter(
    (member) => member.isBound && (member.isActive || group.finishedAt),
  );
  return {
    id: group.id,
    name: group.naming.name,
    user: group.naming.namespace,
    queue: group.summary.queue,
    priority: group.summary.priority,
    limit: group.summary.limit,
    state: group.state ?? "pending",
    submittedAt: group.submittedAt,
    startedAt: group.startedAt,
    finishedAt: group.finishedAt,
    exitCode: group.outcome?.exitCode,
    resources,
    replicas: group.size.replicas,
    placement: placed.length > 0 ? placed.map(({ node = "" }) => ({ node })) : undefined,
    note: group.outcome?.note ?? group.note,
    preemptedBy: group.preemptedBy,
    pods,
  };
}
