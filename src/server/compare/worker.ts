/** The thread that replays one trace under every strategy. */

import { parentPort, workerData } from "node:worker_threads";
import { HeadwayError } from "../../backend/errors.js";
import { type NodeSpec, type QueueSpec, STRATEGY_NAMES } from "../../engine/index.js";
import { compare, readTrace } from "../../replay/index.js";
import { pooledCapacity } from "../../replay/machine-size.js";
import { readNodes } from "../../replay/read/read-nodes.js";
import type { CompareNews } from "../api.js";
import type { CompareSettings } from "../schemas/compare.js";
import { FORM_ADVICE } from "./advice.js";
import { resize } from "./machine.js";

export interface CompareTask {
  readonly name: string;
  readonly chunks: readonly Uint8Array[];
  readonly nodesFile: Uint8Array | undefined;
  readonly settings: CompareSettings;
  readonly legacyBlocking: boolean;
  /** Of the server, where the trace is its history. */
  readonly nodes?: readonly NodeSpec[];
  readonly queues?: readonly QueueSpec[];
}

const send = (news: CompareNews): void => parentPort?.postMessage(news);

let percentSent = -1;

function onProgress(fraction: number): void {
  const percent = Math.floor(100 * fraction);
  if (percent > percentSent) send({ progress: percent / 100 });
  percentSent = percent;
}

async function replay({ name, chunks, nodesFile, settings, ...server }: CompareTask): Promise<void> {
  const { columns, units, dateOrder, decimal } = settings;
  const advice = FORM_ADVICE;
  const trace = await readTrace(chunks, {
    ...{ name, columns, units, dateOrder, decimal, advice },
    onColumns: (columns) => send({ columns }),
  });
  send({ columns: trace.columns });
  onProgress(0);

  const listed = nodesFile && (await readNodes([nodesFile], "The Nodes file", { decimal, advice }));
  const nodes = listed?.nodes ?? server.nodes;
  const machine = resize(nodes ? { nodes } : { capacity: trace.machine }, pooledCapacity(settings));
  const pooling =
    nodes && nodes.length > 1 && !machine.nodes
      ? [`To change their size, the ${nodes.length} nodes were pooled into one.`]
      : [];
  const comparison = compare(
    { ...trace, notes: [...trace.notes, ...(listed?.warnings ?? []), ...pooling] },
    {
      ...machine,
      queues: server.queues,
      legacyBlocking: server.legacyBlocking,
      strategies: [...STRATEGY_NAMES],
      fairShare: settings.fairShare ? ["none", "past-use"] : undefined,
      advice,
      onProgress,
    },
  );
  send({ comparison });
}

try {
  await replay(workerData as CompareTask);
} catch (error) {
  if (!(error instanceof HeadwayError)) throw error;
  send({ refusal: error.message });
}
