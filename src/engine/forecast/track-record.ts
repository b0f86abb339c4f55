/** How recent forecasts turned out. It learns what they can't see, such as the jobs that arrive later and go first. */

export interface Prediction {
  readonly job: string;
  readonly queue: string;
  readonly madeAt: number;
  /** From then on, before any correction. */
  readonly wait: number;
}

export interface Outcome {
  readonly queue: string;
  /** The real wait over the predicted one. */
  readonly ratio: number;
}

export interface TrackRecordData {
  readonly open: readonly Prediction[];
  /** Oldest first. */
  readonly outcomes: readonly Outcome[];
}

/** By queue, what to multiply a predicted wait by. */
export type Biases = ReadonlyMap<string, number>;

const MOST_OPEN = 500;
const MOST_OUTCOMES = 1000;
/** Added to both waits, so that a few seconds more make no large ratio. */
const SLACK_SECONDS = 60;
/** Forecasts that follow each other err alike, so it takes this many to be half believed. */
const OUTCOMES_TO_BELIEVE = 100;

export class TrackRecord {
  private readonly open: Map<string, Prediction>;
  private outcomes: readonly Outcome[];

  constructor({ open, outcomes }: TrackRecordData = { open: [], outcomes: [] }) {
    this.open = new Map(open.map((prediction) => [prediction.job, prediction]));
    this.outcomes = outcomes;
  }

  /** The jobs whose start is awaited. */
  get jobs(): string[] {
    return [...this.open.keys()];
  }

  get biases(): Biases {
    const ratios = new Map<string, number[]>();
    for (const { queue, ratio } of this.outcomes) {
      if (!ratios.get(queue)?.push(ratio)) ratios.set(queue, [ratio]);
    }
    return new Map(
      Array.from(ratios, ([queue, own]) => [
        queue,
        median(own) ** (own.length / (own.length + OUTCOMES_TO_BELIEVE)),
      ]),
    );
  }

  /** Only a job's first prediction counts. Gives whether this was one. */
  note(prediction: Prediction): boolean {
    const isTaken = this.open.size < MOST_OPEN && !this.open.has(prediction.job);
    if (isTaken) this.open.set(prediction.job, prediction);
    return isTaken;
  }

  /** `startedAt` is absent for a job that left without starting. */
  settle(job: string, startedAt: number | undefined): void {
    const prediction = this.open.get(job);
    this.open.delete(job);
    if (!prediction || startedAt === undefined || startedAt < prediction.madeAt) return;
    const ratio = (startedAt - prediction.madeAt + SLACK_SECONDS) / (prediction.wait + SLACK_SECONDS);
    this.outcomes = [...this.outcomes.slice(1 - MOST_OUTCOMES), { queue: prediction.queue, ratio }];
  }

  toJSON(): TrackRecordData {
    return { open: [...this.open.values()], outcomes: this.outcomes };
  }
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] as number) + (sorted[Math.ceil(middle)] as number)) / 2;
}
