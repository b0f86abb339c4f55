import { Alarm } from "../alarm.js";

/** For a client to attach, after its submission or a restart of the server. */
const ARRIVAL_SECONDS = 30;
/** A server that stops closes every connection, and that must cancel nothing. */
const DEPARTURE_SECONDS = 2;

interface Attachment {
  clients: number;
  readonly alarm: Alarm;
}

/** Notices when a job that runs on a client's terminal has lost that client. */
export class Attachments {
  private readonly byJob = new Map<string, Attachment>();

  constructor(private readonly onAbandoned: (id: string) => void) {}

  expect(id: string): void {
    const alarm = new Alarm(() => {
      this.byJob.delete(id);
      this.onAbandoned(id);
    });
    alarm.setIn(ARRIVAL_SECONDS);
    this.byJob.set(id, { clients: 0, alarm });
  }

  /** `gone` fires when this client has left. */
  attach(id: string, gone: AbortSignal): void {
    const attachment = this.byJob.get(id);
    if (attachment === undefined || gone.aborted) return;
    attachment.clients += 1;
    attachment.alarm.clear();
    gone.addEventListener("abort", () => {
      if (--attachment.clients === 0 && this.byJob.has(id)) attachment.alarm.setIn(DEPARTURE_SECONDS);
    });
  }

  close(): void {
    for (const { alarm } of this.byJob.values()) alarm.clear();
    this.byJob.clear();
  }
}
