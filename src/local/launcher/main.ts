/**
 * The launcher: a small process that starts, measures and stops tasks for the server. A fork costs in proportion
 * to the parent's memory, so the server, which may hold 100,000 jobs, does not fork. The launcher keeps nothing
 * that the claim files don't, and ends with the server.
 */

import { closeSync } from "node:fs";
import { Families } from "./family.js";
import { listInheritableDescriptors } from "./proc.js";
import type { FromLauncher, TaskProgram, TaskRequest, ToLauncher } from "./protocol.js";
import { Task } from "./task.js";

const MEASURE_EVERY_MS = 1000;
const SECOND_LOOK_MS = 100;

const tasks = new Map<string, Task>();
const families = new Families();

function send(message: FromLauncher): void {
  // A failure means that the server has gone, which the "disconnect" listener deals with.
  process.send?.(message, () => {});
}

async function run(program: TaskProgram, request: TaskRequest): Promise<void> {
  const task = new Task(program, request, families, (message) => send({ type: "warning", message }));
  tasks.set(request.key, task);
  const end = await task.supervise();
  tasks.delete(request.key);
  send({ type: "ended", key: request.key, end });
}

function measureMemory(): void {
  let isInDoubt = false;
  if (tasks.size > 0) families.survey();
  for (const [key, { memory }] of tasks) {
    if (memory.measure()) send({ type: "memory", key, bytes: memory.peak });
    isInDoubt ||= memory.isInDoubt;
  }
  setTimeout(measureMemory, isInDoubt ? SECOND_LOOK_MS : MEASURE_EVERY_MS);
}

function handle(message: ToLauncher): void {
  switch (message.type) {
    case "run":
      for (const task of message.tasks) void run(message.program, task);
      break;
    case "stop":
      for (const key of message.keys) tasks.get(key)?.stop(message.graceSeconds);
      break;
    case "signal":
      for (const key of message.keys) tasks.get(key)?.pass(message.signal);
      break;
    case "ping":
      // After the reports on tasks that were found to have ended.
      setImmediate(() => send({ type: "pong" }));
      break;
  }
}

// Whatever the server was started with must not reach other users' jobs.
for (const descriptor of listInheritableDescriptors()) closeSync(descriptor);
process.title = "headway-launcher";
measureMemory();
process.on("message", handle);
process.on("disconnect", () => process.exit());
