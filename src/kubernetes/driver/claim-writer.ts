/** Writes to claims and volumes. Each write is conditional on the version that it was worked out from. */

import { ApiError, hasStatus, type RawObject } from "../api/client.js";
import { pause } from "../api/watch.js";
import { type Kind, pathOf } from "../objects/kinds.js";
import type { Identity } from "../objects/schema.js";
import type { DriverContext } from "./context.js";

const MAX_REFUSALS = 3;
const MAX_CONFLICTS = 50;
const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 2000;

export interface ClaimWriterContext extends DriverContext {
  /** Hands the model an object before its watch does. */
  readonly learn: (kind: Kind, object: RawObject) => void;
}

export interface ClaimWrite {
  readonly kind: "PersistentVolume" | "PersistentVolumeClaim" | "ResourceClaim";
  readonly object: Identity;
  readonly metadata?: object;
  readonly spec?: object;
  readonly status?: object;
}

/** What was chosen for a pod is no longer to be had. With a message, the pod sits out for a while. */
export class Setback extends Error {}

/**
 * Makes the writes that `next` asks for, until it asks for none. A write that got no answer is repeated until it
 * gets one, so the model knows of all that took effect when this ends.
 */
export async function writeClaims(
  context: ClaimWriterContext,
  term: AbortSignal,
  next: () => ClaimWrite | undefined,
): Promise<void> {
  const failures = { refusals: 0, conflicts: 0, all: 0 };
  for (let write = next(); write; ) {
    if (term.aborted || !context.leads()) throw new Setback();
    try {
      const isStale = !(await send(context, write));
      if (isStale && ++failures.conflicts > MAX_CONFLICTS)
        throw new Setback(`${write.kind} ${write.object.name} keeps changing`);
      write = next();
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (error.status === 404) throw new Setback();
      const isRefusal = error.status !== undefined && error.status < 500 && error.status !== 429;
      if (isRefusal && ++failures.refusals >= MAX_REFUSALS) throw new Setback(error.message);
      await pause(Math.min(FIRST_RETRY_MS * 2 ** failures.all++, LAST_RETRY_MS), term);
    }
  }
}

/** False if the object had changed. Either way the model has the latest. */
async function send({ client, learn }: ClaimWriterContext, write: ClaimWrite): Promise<boolean> {
  const { kind, object, metadata, spec, status } = write;
  const path = pathOf(kind, kind === "PersistentVolume" ? { name: object.name } : object);
  const patch = { metadata: { ...metadata, resourceVersion: object.version }, spec, status };
  try {
    learn(kind, await client.merge(status ? `${path}/status` : path, patch));
    return true;
  } catch (error) {
    if (!hasStatus(error, 409)) throw error;
    learn(kind, await client.request("GET", path));
    return false;
  }
}
