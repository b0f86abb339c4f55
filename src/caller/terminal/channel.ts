/** The connection between `headway run` and the relay in its job: frames of a kind, a length and bytes. */

import type { Socket } from "node:net";

/** Holds the client's port and two secrets, by which the ends know each other. */
export const MEETING_VARIABLE = "HEADWAY_TERMINAL";

export interface WindowSize {
  readonly columns: number;
  readonly rows: number;
}

/** The client's answer to the relay's secret. Without a window, the command gets pipes. */
export interface Start {
  readonly secret: string;
  readonly window?: WindowSize;
}

const KINDS = ["start", "input", "input-end", "resize", "interrupt", "output", "errors"] as const;
const HEADER_BYTES = 5;

export type Kind = (typeof KINDS)[number];

interface Source {
  pause(): unknown;
  resume(): unknown;
}

export class Channel {
  constructor(readonly socket: Socket) {
    // "close" follows every error.
    socket.setNoDelay().on("error", () => {});
  }

  /** `source` is paused while the other end does not keep up. */
  send(kind: Kind, payload: Uint8Array | string = "", source?: Source): void {
    if (!this.socket.writable) return;
    const bytes = Buffer.from(payload);
    const header = Buffer.of(KINDS.indexOf(kind), 0, 0, 0, 0);
    header.writeUInt32BE(bytes.length, 1);
    if (this.socket.write(Buffer.concat([header, bytes])) || !source) return;
    source.pause();
    const resume = (): void => {
      this.socket.off("drain", resume).off("close", resume);
      source.resume();
    };
    this.socket.on("drain", resume).on("close", resume);
  }

  /** Ends when the connection does, however that comes about. */
  async *frames(): AsyncGenerator<{ kind: Kind | undefined; payload: Buffer }> {
    let unread: Buffer = Buffer.alloc(0);
    try {
      for await (const chunk of this.socket) {
        unread = Buffer.concat([unread, chunk]);
        while (unread.length >= HEADER_BYTES && unread.length >= HEADER_BYTES + unread.readUInt32BE(1)) {
          const end = HEADER_BYTES + unread.readUInt32BE(1);
          yield { kind: KINDS[unread.readUInt8()], payload: unread.subarray(HEADER_BYTES, end) };
          unread = unread.subarray(end);
        }
      }
    } catch {
      // The other end was killed.
    }
  }
}
