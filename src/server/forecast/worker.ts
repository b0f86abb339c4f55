/** The forecast thread. It follows the scheduler's engine, and answers questions in the order asked. */

import { parentPort } from "node:worker_threads";
import type { EngineSnapshot } from "../../engine/index.js";
import type { Question, WorkerMessage } from "./protocol.js";
import { lookAhead, previewEdit, rehearse } from "./questions.js";
import { Replica } from "./replica.js";

const jobSlices: EngineSnapshot["jobs"][] = [];
let replica: Replica;

function answer(question: Question, now: number): unknown {
  switch (question.kind) {
    case "forecast": {
      const began = performance.now();
      return { ...lookAhead(replica, question.input, now), costMs: performance.now() - began };
    }
    case "edit":
      return previewEdit(replica, question.input, now);
    case "submit":
      return rehearse(replica, question.input, now);
  }
}

parentPort?.on("message", (message: WorkerMessage) => {
  switch (message.type) {
    case "jobs":
      jobSlices.push(message.jobs);
      break;
    case "snapshot":
      replica = new Replica({ ...message.snapshot, jobs: jobSlices.splice(0).flat() });
      break;
    case "events":
      replica.record(message.events);
      break;
    case "question":
      parentPort?.postMessage(answer(message.question, message.now));
  }
});
