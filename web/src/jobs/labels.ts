import type { Job, JobReason } from "../../../src/server/api";
import type { Tone } from "../ui/Badge";

export interface Label {
  readonly text: string;
  readonly tone: Tone;
}

export const STATE_LABELS: Readonly<Record<Job["state"], Label>> = {
  pending: { text: "Waiting", tone: "warn" },
  running: { text: "Running", tone: "accent" },
  succeeded: { text: "Succeeded", tone: "good" },
  failed: { text: "Failed", tone: "stop" },
  cancelled: { text: "Cancelled", tone: "neutral" },
  timeout: { text: "Timed out", tone: "stop" },
  lost: { text: "Lost", tone: "stop" },
};

export const REASON_LABELS: Readonly<Record<JobReason["code"], Label>> = {
  Resources: { text: "No room", tone: "warn" },
  Capability: { text: "At capability", tone: "warn" },
  Overused: { text: "Over its share", tone: "warn" },
  Blocked: { text: "Blocked", tone: "neutral" },
  Reserved: { text: "Room is reserved", tone: "accent" },
  Oversized: { text: "Oversized", tone: "stop" },
  Preempting: { text: "Preempting", tone: "good" },
  Held: { text: "On hold", tone: "neutral" },
  Dependency: { text: "Dependency", tone: "neutral" },
  QueueClosed: { text: "Queue closed", tone: "neutral" },
  QueueNotFound: { text: "No such queue", tone: "stop" },
  GangIncomplete: { text: "Gang incomplete", tone: "warn" },
  Forbidden: { text: "Forbidden", tone: "stop" },
  Unsupported: { text: "Unsupported", tone: "stop" },
};
