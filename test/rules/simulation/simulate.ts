import { Engine, type JobSpec, type PassResult, type Start } from "../../../src/engine/index.js";
import { isWhole } from "../oracle/gangs.js";
import { type Job, Ledger, type Seat, Setup, tasksOf } from "../oracle/ledger.js";
import type { Call, Change, Scenario, Submission } from "./scenario.js";

/** What a checker sees of one pass. Only `engine` and `result` are the engine's word. */
export interface Moment {
  readonly engine: Engine;
  readonly result: PassResult;
  readonly setup: Setup;
  readonly before: Ledger;
  /** With the pass's starts. Evicted tasks are still there. */
  readonly after: Ledger;
  /** The seats that each start of this pass took. */
  readonly starts: readonly (readonly Seat[])[];
  /** The seats that each eviction of this pass is going to empty. */
  readonly evictions: readonly (readonly Seat[])[];
  /** The seats that were on their way out before this pass. */
  readonly leaving: ReadonlySet<Seat>;
  /** Until when a job is not to be evicted, since an eviction of it was refused. */
  readonly sparedUntil: ReadonlyMap<Job, number>;
  /** What was done to the cluster since the last pass. */
  readonly changes: readonly Change[];
  /** Whether a decision of the last pass was refused. */
  readonly refused: boolean;
  /** Whether anything has happened since the last pass, but for evicted tasks leaving and unrelated jobs. */
  readonly disturbed: boolean;
  /** Nothing more will happen. */
  readonly isLast: boolean;
}

/** Throws if a rule is broken. */
export type Check = (moment: Moment) => void;

const MOST_PASSES = 5000;
const SPARED_SECONDS = 20;
const HELD = { code: "Held", message: "It is held." } as const;

/** Plays a scenario to its end, as a driver would. Gives the time of each job's last start. */
export function simulate(scenario: Scenario, check: Check, engine = new Engine()): Map<string, number> {
  const driver = new Driver(scenario, engine);
  for (let passes = 0; driver.nextTime() < Infinity; passes++) {
    if (passes > MOST_PASSES) throw new Error("The run does not come to an end.");
    driver.step(check);
  }
  return driver.startTimes;
}

interface Run extends Job, Omit<Submission, "job"> {
  refusedStarts: number;
  refusedEvictions: number;
  /** It was told to stop, and goes for good once its tasks have left. */
  isStopping: boolean;
}

class Driver {
  readonly startTimes = new Map<string, number>();
  private readonly setup = new Setup();
  private readonly upcoming: Scenario[number][];
  private readonly ends = new Map<Run, number>();
  private readonly departures = new Map<Seat, number>();
  private readonly sparedUntil = new Map<Job, number>();
  private seats: readonly Seat[] = [];
  private now = 0;
  private wakeAt = Infinity;
  private disturbed = false;
  private refused = false;
  private submitted = 0;

  constructor(
    scenario: Scenario,
    private readonly engine: Engine,
  ) {
    this.upcoming = scenario.toReversed();
  }

  nextTime(): number {
    const nextChange = this.upcoming.at(-1)?.at ?? Infinity;
    return Math.min(nextChange, this.wakeAt, ...this.ends.values(), ...this.departures.values());
  }

  /** One instant: all completions, all changes, one pass. */
  step(check: Check): void {
    const { engine, setup, sparedUntil, refused } = this;
    this.now = this.nextTime();
    this.endWhatIsDue();
    const changes: Change[] = [];
    while (this.upcoming.at(-1)?.at === this.now) changes.push(this.upcoming.pop() as Change);
    for (const change of changes) this.apply(change);

    const before = new Ledger(setup, this.seats, this.now);
    const result = engine.pass(this.now);
    const starts = result.starts.map((start) => this.seat(start));
    const evictions = result.evictions.map(({ job, tasks }) =>
      this.seats.filter((seat) => seat.job.spec.id === job && tasks.includes(seat.task.name)),
    );
    const after = before.plus(starts.flat());
    const leaving = new Set(this.departures.keys());
    const disturbed = this.disturbed || refused;
    this.wakeAt = result.wakeAt ?? Infinity;
    const isLast = this.nextTime() === Infinity && evictions.length === 0;
    check({
      engine,
      result,
      setup,
      before,
      after,
      starts,
      evictions,
      leaving,
      sparedUntil,
      changes,
      refused,
      disturbed,
      isLast,
    });

    this.disturbed = false;
    this.refused = false;
    for (const seats of evictions) this.evictOrRefuse(seats);
    for (const seats of starts) this.acceptOrRefuse(seats);
  }

  private endWhatIsDue(): void {
    for (const [job, end] of this.ends) {
      if (end > this.now) continue;
      this.engine.finishJob(job.spec.id, this.now);
      this.forget(job);
    }
    if (this.departures.size > 0) {
      this.requeue([...this.departures].filter(([, at]) => at <= this.now).map(([seat]) => seat));
    }
  }

  private apply(change: Change): void {
    if (change.kind === "call") {
      this.engine.apply(change.call);
      this.record(change.call);
      this.setup.answers.forget();
      this.disturbed = true;
    } else if (change.kind === "submit") {
      const { job: spec, runTime, grace, isUnrelated, refusedStarts = 0, refusedEvictions = 0 } = change;
      const sequence = this.submitted++;
      const job = {
        spec,
        sequence,
        runTime,
        grace,
        isUnrelated,
        refusedStarts,
        refusedEvictions,
        isStopping: false,
      };
      this.setup.jobs.set(spec.id, job);
      this.engine.setJob(spec);
      this.disturbed ||= !isUnrelated;
    } else {
      const job = this.setup.jobs.get(change.id) as Run | undefined;
      if (job && !job.isStopping) this.changeJob(job, change);
    }
  }

  private record([method, subject, members]: Call): void {
    const { setup } = this;
    if (method === "setNode") setup.nodes.set(subject.name, subject);
    else if (method === "setPool") setup.pools.set(subject, members);
    else if (method === "setTopology") setup.topologies.set(subject.name, subject);
    else if (method === "setClaimable") setup.claimables.set(subject.id, subject);
    else if (method === "setClaimableSet") setup.claimableSets.set(subject, members);
    else if (method === "setForeignTask") setup.foreignTasks.set(subject.id, subject);
    else if (method === "removeForeignTask") setup.foreignTasks.delete(subject);
    else if (method === "setQueue") setup.queues.set(subject.name, subject);
    else {
      setup.nodes.delete(subject);
      this.requeue(this.seats.filter((seat) => seat.node === subject));
    }
  }

  private changeJob(job: Run, change: Extract<Change, { id: string }>): void {
    const seats = this.seatsOf(job);
    this.disturbed ||= !job.isUnrelated;
    if (change.kind === "stop" && seats.length > 0) {
      this.stop(job, seats);
    } else if (change.kind === "cancel" || change.kind === "stop") {
      this.engine.removeJob(change.id);
      this.forget(job);
    } else if (seats.length === 0 || change.kind !== "hold") {
      const ineligible = change.kind === "hold" ? HELD : undefined;
      job.spec = {
        ...job.spec,
        ...(change.kind === "reprioritise" ? { priority: change.priority } : { ineligible }),
      };
      this.engine.setJob(job.spec);
    }
  }

  /** As when a job is deleted on Kubernetes: its waiting tasks go at once, and the others take their time. */
  private stop(job: Run, seats: readonly Seat[]): void {
    const { minTasks, minTasksByRole, minSubgroups, subgroups, ...rest } = job.spec;
    const spec: JobSpec = { ...rest, tasks: tasksOf(seats) };
    job.spec = spec;
    job.isStopping = true;
    const tasks = seats.map(({ task, node, since, devices, allocations }) => ({
      ...task,
      subgroup: undefined,
      ...{ node, startedAt: since, devices, allocations, leaving: true },
    }));
    this.engine.setJob({ ...spec, tasks });
    for (const seat of seats) this.departures.set(seat, this.now + (job.grace ?? 0));
  }

  private seat(start: Start): Seat[] {
    const job = this.setup.jobs.get(start.job) as Run | undefined;
    if (!job) throw new Error(`Job ${start.job} started after it had gone.`);
    if (!this.ends.has(job)) {
      this.ends.set(job, this.now + job.runTime);
      this.startTimes.set(start.job, this.now);
    }
    return start.tasks.map(({ name, node, devices, allocations }) => {
      const task = job.spec.tasks.find((each) => each.name === name);
      if (!task || this.seats.some((seat) => seat.job === job && seat.task === task)) {
        throw new Error(`Task ${name} of job ${start.job} started, but it was not waiting.`);
      }
      const seat = { job, task, node, devices, allocations, since: this.now };
      this.seats = [...this.seats, seat];
      return seat;
    });
  }

  private evictOrRefuse(seats: readonly Seat[]): void {
    const job = seats[0]?.job as Run;
    if (job.refusedEvictions-- > 0) {
      this.engine.refuseEviction(job.spec.id, this.now + SPARED_SECONDS);
      this.sparedUntil.set(job, this.now + SPARED_SECONDS);
      for (const seat of this.seatsOf(job)) this.departures.delete(seat);
      this.passAgainSoon();
    } else if (this.sparedUntil.get(job) !== this.now + SPARED_SECONDS) {
      for (const seat of seats) this.departures.set(seat, this.now + (job.grace ?? 0));
    }
  }

  private acceptOrRefuse(seats: readonly Seat[]): void {
    if ((seats[0]?.job as Run).refusedStarts-- <= 0) return;
    this.requeue(seats.filter((seat) => this.seats.includes(seat)));
    this.passAgainSoon();
  }

  private passAgainSoon(): void {
    this.refused = true;
    this.wakeAt = Math.min(this.wakeAt, this.now + 1);
  }

  /** A job that is left with less than its gang loses the rest too, and must run again from the start. */
  private requeue(lost: readonly Seat[]): void {
    for (const job of new Set(lost.map((seat) => seat.job as Run))) {
      if (job.isStopping) {
        this.engine.removeJob(job.spec.id);
        this.forget(job);
        continue;
      }
      const seats = this.seatsOf(job);
      const survives = isWhole(job.spec, tasksOf(seats.filter((seat) => !lost.includes(seat))));
      const gone = survives ? seats.filter((seat) => lost.includes(seat)) : seats;
      this.engine.requeue(
        job.spec.id,
        gone.map((seat) => seat.task.name),
      );
      this.unseat(gone);
      if (!survives) this.ends.delete(job);
    }
  }

  private forget(job: Run): void {
    this.unseat(this.seatsOf(job));
    this.setup.jobs.delete(job.spec.id);
    this.ends.delete(job);
    this.disturbed ||= !job.isUnrelated;
  }

  private seatsOf(job: Job): Seat[] {
    return this.seats.filter((seat) => seat.job === job);
  }

  private unseat(seats: readonly Seat[]): void {
    this.seats = this.seats.filter((seat) => !seats.includes(seat));
    for (const seat of seats) this.departures.delete(seat);
  }
}
