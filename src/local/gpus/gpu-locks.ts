import { once } from "node:events";
import { createServer, type Server } from "node:net";

/**
 * Keeps the servers of a machine, whoever runs them, from handing out the same GPU. A lock is a socket with an
 * abstract name, which needs no shared folder and ends with its process.
 */
export class GpuLocks {
  private readonly held = new Map<string, Server>();

  /** False when another server has it. */
  async take(uuid: string): Promise<boolean> {
    if (this.held.has(uuid)) return true;
    const lock = createServer((socket) => socket.destroy()).unref();
    try {
      // Some releases of Node fill the name up to its full length, and others don't.
      await once(lock.listen(`\0headway/${uuid}`.padEnd(108, "\0")), "listening");
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "EADDRINUSE") return false;
      throw error;
    }
    this.held.set(uuid, lock);
    return true;
  }

  releaseAll(): void {
    for (const lock of this.held.values()) lock.close();
    this.held.clear();
  }
}
