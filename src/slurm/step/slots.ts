/** Steps that run side by side share out their job's CPUs and GPUs, and wait when none are left. */

import { mkdirSync } from "node:fs";
import { createServer, type Server } from "node:net";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const RETRY_MS = 200;

interface Need {
  readonly wanted: number;
  readonly present: number;
}

/** A slot is an abstract socket, which only one process can have, and which Linux frees however that ends. */
function take(name: string): Promise<Server | undefined> {
  return new Promise((resolve, reject) => {
    const slot = createServer((socket) => socket.destroy()).unref();
    slot.once("error", (error: NodeJS.ErrnoException) =>
      error.code === "EADDRINUSE" ? resolve(undefined) : reject(error),
    );
    slot.listen(`\0headway/${process.env.HEADWAY_TASK}/${name}`, () => resolve(slot));
  });
}

async function takeFree(kind: string, { wanted, present }: Need): Promise<Map<number, Server>> {
  const taken = new Map<number, Server>();
  for (let place = 0; place < present && taken.size < wanted; place++) {
    const slot = await take(`${kind}/${place}`);
    if (slot) taken.set(place, slot);
  }
  return taken;
}

/** Holds them until this process ends, and gives the places of the GPUs among the job's. */
export async function takeSlots(cpus: Need, gpus: Need): Promise<number[]> {
  for (;;) {
    const [ownCpus, ownGpus] = [await takeFree("cpu", cpus), await takeFree("gpu", gpus)];
    if (ownCpus.size === cpus.wanted && ownGpus.size === gpus.wanted) return [...ownGpus.keys()];
    for (const slot of [...ownCpus.values(), ...ownGpus.values()]) slot.close();
    // At random, so that two steps do not keep getting half each.
    await sleep(RETRY_MS * (0.5 + Math.random()));
  }
}

/** The steps of a batch job are counted in the folder of its script, which goes when the job does. */
export function nextStepNumber(): number {
  const script = process.env.HEADWAY_SCRIPT;
  for (let step = 0; ; step++) {
    if (!script || mkdirSync(join(dirname(script), `step-${step}`), { recursive: true })) return step;
  }
}
