// The demo's queues, and the jobs that its teams submit.

const gpus = (count) => ({ "nvidia.com/gpu": count });

export const QUEUES = [
  { name: "research", weight: 2, deserved: gpus(15), fairShare: "past-use" },
  { name: "pretraining", parent: "research", strategy: "backfill", deserved: gpus(8) },
  { name: "experiments", parent: "research", strategy: "balance", patience: 45, deserved: gpus(4) },
  { name: "sweeps", parent: "research", strategy: "adaptive", deserved: gpus(3), capability: gpus(8) },
  { name: "product", deserved: gpus(9), capability: gpus(12) },
  { name: "fine-tuning", parent: "product", strategy: "intelligent", agingInterval: 20, deserved: gpus(5) },
  { name: "evaluation", parent: "product", strategy: "priority-based-fifo", deserved: gpus(4) },
];

// `opening` gives the GPUs of each queue's first jobs, so that every strategy has something to show at once.
export const TEAMS = [
  {
    queue: "pretraining",
    names: ["lm-7b", "lm-1b", "vit-large", "moe-probe", "distil"],
    opening: { running: [4, 2], waiting: [8, 4, 2, 4, 2, 8] },
    sizes: [2, 2, 4, 4, 8],
    seconds: [90, 240],
    priorities: [5],
  },
  {
    queue: "experiments",
    names: ["ablate", "long-ctx", "rope", "dropout", "tokenize", "warmup"],
    opening: { running: [2, 1], waiting: [8, 6, 1, 2, 1, 4, 1, 2, 1, 1, 2] },
    sizes: [1, 1, 1, 2, 2, 4, 6],
    seconds: [30, 120],
    priorities: [3],
  },
  {
    queue: "sweeps",
    names: ["lr-sweep", "wd-sweep", "seed"],
    opening: { running: [1, 1, 1, 1, 1, 1], waiting: [1, 2, 1, 1, 1, 2, 1, 1, 1, 1, 1, 1, 2, 1] },
    sizes: [1, 1, 1, 2],
    seconds: [10, 60],
    priorities: [1],
  },
  {
    queue: "fine-tuning",
    names: ["lora", "sft-chat", "dpo", "reward"],
    opening: { running: [4, 2], waiting: [2, 1, 4, 2, 1, 2, 1] },
    sizes: [1, 1, 2, 2, 4],
    seconds: [40, 150],
    priorities: [1, 1, 2, 3, 4, 8],
  },
  {
    queue: "evaluation",
    names: ["nightly", "safety", "latency", "regress"],
    opening: { running: [2], waiting: [4, 1, 1, 2, 1] },
    sizes: [1, 1, 2, 4],
    seconds: [20, 90],
    priorities: [5],
  },
];

// Its arguments are the seconds to run for and the exit code.
export const PRETEND_TRAINING = `
echo "Example job $HEADWAY_JOB_ID on pretend GPUs $CUDA_VISIBLE_DEVICES"
step=0
while [ $step -lt $1 ]; do
  echo "step $step/$1  loss 0.$((100 + 8000 / (step + 9)))"
  sleep 2
  step=$((step + 2))
done
[ $2 = 0 ] && echo "done" || echo "example failure: the loss diverged" >&2
exit $2`;

export const pick = (choices) => choices[Math.floor(Math.random() * choices.length)];
export const between = (low, high) => Math.round(low + Math.random() * (high - low));

const HOUR = 3600;
const WEEK = 7 * 24 * HOUR;

export function resourcesFor(size) {
  return { ...gpus(size), cpu: 6 * size, memory: size * pick([32, 48]) * 2 ** 30 };
}

/** Made-up runs of the week before `now`, in the order in which they ended. Each team keeps within what it deserves. */
export function pastWeek(now) {
  const runs = [];
  for (const { queue, names, sizes, priorities, seconds } of TEAMS) {
    const share = QUEUES.find(({ name }) => name === queue).deserved["nvidia.com/gpu"];
    const freeAt = Array(share).fill(now - WEEK);
    for (let submit = now - WEEK; submit < now; ) {
      const size = Math.min(share, pick(sizes));
      const duration = 100 * between(...seconds);
      const start = Math.max(submit, freeAt.sort((a, b) => a - b)[size - 1]);
      freeAt.fill(start + duration, 0, size);
      runs.push({
        name: pick(names),
        queue,
        user: `example-${pick(["vision", "speech", "language", "language", "robotics"])}`,
        priority: pick(priorities),
        limit: Math.ceil((1.5 * duration) / HOUR) * HOUR,
        resources: resourcesFor(size),
        gpuIdleSeconds: Math.round(size * duration * pick([0, 0, 0.1, 0.4])),
        ...{ submit, start, end: start + duration },
      });
      const hour = new Date(1000 * submit).getHours();
      submit += between(0, ((hour >= 9 && hour < 19 ? 1.5 : 6) * size * duration) / share);
    }
  }
  return runs.filter(({ end }) => end < now).sort((a, b) => a.end - b.end);
}
