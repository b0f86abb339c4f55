/** For answers that are long or slow, and must neither hold up a pass nor outlive their client. */

import { PassThrough } from "node:stream";
import type { FastifyReply } from "fastify";
import { ownTurn } from "../backend/steps.js";

const SLICE_MS = 4;
const SLICE_CHARACTERS = 64 * 1024;
const DRAIN_MS = 5000;
const KEEP_ALIVE_PROBE_MS = 60_000;

/** Joins `pieces` into chunks, and lets other work run after each one. */
export async function* inSlices(pieces: Iterable<string>): AsyncGenerator<string> {
  let chunk = "";
  let deadline = performance.now() + SLICE_MS;
  for (const piece of pieces) {
    chunk += piece;
    if (chunk.length < SLICE_CHARACTERS && performance.now() < deadline) continue;
    if (chunk !== "") yield chunk;
    await ownTurn();
    chunk = "";
    deadline = performance.now() + SLICE_MS;
  }
  if (chunk !== "") yield chunk;
}

/** Lets the connection stay silent for as long as the client is there. The signal fires when it is not. */
export function holdOpen(reply: FastifyReply): AbortSignal {
  const { socket } = reply.request.raw;
  if (socket.destroyed) return AbortSignal.abort();
  socket.setTimeout(0).setKeepAlive(true, KEEP_ALIVE_PROBE_MS);
  const controller = new AbortController();
  reply.raw.once("close", () => controller.abort());
  return controller.signal;
}

/**
 * Answers a request whose body may still be on its way. Closing the connection on it would reset it, and the
 * client would never read the answer. So the answer is sent whole, and the rest is discarded for a while.
 */
export function sendEarly(reply: FastifyReply, text: string): void {
  const { raw: request, headers } = reply.request;
  const hasBody = Number(headers["content-length"]) > 0 || headers["transfer-encoding"] !== undefined;
  if (!hasBody || request.complete) {
    reply.send(text);
    return;
  }
  const answer = new PassThrough();
  answer.write(text);
  const timer = setTimeout(() => answer.end(), DRAIN_MS).unref();
  request.resume().once("close", () => {
    clearTimeout(timer);
    answer.end();
  });
  reply.header("connection", "close").header("content-length", Buffer.byteLength(text)).send(answer);
}
