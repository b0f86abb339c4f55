/** A thread that replays one workload in each way that it is sent. */

import { parentPort, workerData } from "node:worker_threads";
import { HeadwayError } from "../../backend/errors.js";
import type { EngineOptions } from "../../engine/index.js";
import { replay, type Schedule } from "../replay.js";
import type { Variant } from "../variants.js";
import type { Workload } from "../workload.js";

export interface Setting extends EngineOptions {
  readonly workload: Workload;
}

export type Message =
  { readonly fraction: number; readonly schedule?: Schedule } | { readonly refusal: string };

const { workload, legacyBlocking } = workerData as Setting;
const send = (message: Message): void => parentPort?.postMessage(message);

parentPort?.on("message", (variant: Variant) => {
  try {
    const schedule = replay(workload, variant, {
      legacyBlocking,
      onProgress: (fraction) => send({ fraction }),
    });
    send({ fraction: 1, schedule });
  } catch (error) {
    if (!(error instanceof HeadwayError)) throw error;
    send({ refusal: error.message });
  }
});
