import type { Server, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { HeadwayError } from "../../backend/errors.js";
import type { Credential } from "./credentials.js";

export interface ConnectionLimits {
  readonly connections: number;
  /** Of requests in progress. Each is below the one before, so that an admin always gets in. */
  readonly requests: number;
  readonly requestsOfUsers: number;
  readonly requestsOfAUser: number;
}

const LIMITS: ConnectionLimits = {
  connections: 4096,
  requests: 3584,
  requestsOfUsers: 3072,
  requestsOfAUser: 1024,
};

/** Who holds the server's connections: so that nobody can take them all, and so that they end with a credential. */
export class Connections {
  /** Oldest first. */
  private readonly sockets = new Map<string, { readonly socket: Socket; requests: number }>();
  private readonly requests = new Map<ServerResponse, Credential>();
  private readonly spared = new WeakSet<ServerResponse>();
  private readonly countByUser = new Map<string, number>();

  constructor(
    server: Server,
    private readonly limits = LIMITS,
  ) {
    server.on("connection", (socket) => this.accept(socket));
  }

  /** Counts a request against its caller until it has been answered. */
  admit(response: ServerResponse, credential: Credential): void {
    const { name, admin } = credential.caller;
    const { requests, requestsOfUsers, requestsOfAUser } = this.limits;
    if (!admin && (this.countByUser.get(name) ?? 0) >= requestsOfAUser) {
      throw new HeadwayError(
        "unavailable",
        `User ${name} has ${requestsOfAUser} requests open, which is the limit. One 'headway wait' can wait for many jobs.`,
      );
    }
    if (this.requests.size >= (admin ? requests : requestsOfUsers)) {
      throw new HeadwayError("unavailable", "The server has too many requests open. Try again soon.");
    }
    const { socket } = response.req;
    const connection = this.sockets.get(keyOf(socket));
    if (connection === undefined || socket.destroyed) return;
    const count = (change: number): void => {
      connection.requests += change;
      this.countByUser.set(name, (this.countByUser.get(name) ?? 0) + change);
    };
    // An answer that waits behind another on its connection gets no event when that breaks.
    const release = (): void => {
      socket.off("close", release);
      if (this.requests.delete(response)) count(-1);
    };
    count(1);
    this.requests.set(response, credential);
    response.once("close", release);
    socket.setMaxListeners(0).once("close", release);
  }

  /** For a request that may end its own credential, and must still be answered. */
  spare(response: ServerResponse): void {
    this.spared.add(response);
  }

  /** Breaks off the requests whose credential has ended. */
  end(hasEnded: (credential: Credential) => boolean): void {
    for (const [response, credential] of this.requests) {
      if (!this.spared.has(response) && hasEnded(credential)) response.req.socket.destroy();
    }
  }

  /** When all are taken, the oldest connection goes that is idle or has shown no credential. */
  private accept(socket: Socket): void {
    const key = keyOf(socket);
    this.sockets.set(key, { socket, requests: 0 });
    socket.once("close", () => this.sockets.get(key)?.socket === socket && this.sockets.delete(key));
    for (const [oldKey, { socket: old, requests }] of this.sockets) {
      if (this.sockets.size <= this.limits.connections) break;
      if (requests > 0) continue;
      this.sockets.delete(oldKey);
      old.destroy();
    }
  }
}

/** Under TLS a request's socket is not the one that was accepted, but has the same ends. */
function keyOf({ localAddress, remoteAddress, remotePort }: Socket): string {
  return `${localAddress} ${remoteAddress} ${remotePort}`;
}
