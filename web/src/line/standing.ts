/** Reads the engine's account of a line into what is drawn. It decides nothing itself. */

import { QUEUE_DEFAULTS } from "../../../src/engine/queues/defaults";
import type { Line, LineEntry, Queue } from "../../../src/server/api";
import { type Label, REASON_LABELS } from "../jobs/labels";

export function standingOf(entry: LineEntry, queue: Queue): Label {
  if (entry.id === queue.holder?.job) return { text: "Holds the line", tone: "stop" };
  if (entry.id === queue.reservation?.job) return { text: "Has the reservation", tone: "plan" };
  return entry.reason ? REASON_LABELS[entry.reason.code] : { text: "Waiting", tone: "neutral" };
}

export type ZoneKind = "tried" | "window" | "urgent" | "ageing" | "reserved" | "passing" | "blocked" | "out";

/** A run of neighbours that the strategy treats alike. */
export interface Zone {
  readonly kind: ZoneKind;
  readonly entries: LineEntry[];
}

export function urgentPriority(queue: Queue): number {
  return queue.definition.fifoPriority ?? QUEUE_DEFAULTS.fifoPriority;
}

function zoneKind(entry: LineEntry, { queue, tried }: Line, isBehindReservation: boolean): ZoneKind {
  if (!entry.inLine || queue.closed) return "out";
  if (entry.reason?.code === "Blocked") return "blocked";
  if (queue.strategy === "balance") return (entry.position ?? 0) <= tried ? "window" : "tried";
  if (queue.strategy === "intelligent") return entry.priority >= urgentPriority(queue) ? "urgent" : "ageing";
  if (entry.id === queue.reservation?.job) return "reserved";
  return isBehindReservation ? "passing" : "tried";
}

/** The line's jobs start at its head. */
export function zonesOf(line: Line): Zone[] {
  const zones: Zone[] = [];
  let isBehindReservation = false;
  for (const entry of line.jobs) {
    const kind = zoneKind(entry, line, isBehindReservation);
    const last = zones.at(-1);
    if (last?.kind === kind) last.entries.push(entry);
    else zones.push({ kind, entries: [entry] });
    isBehindReservation ||= entry.id === line.queue.reservation?.job;
  }
  return zones;
}
