import { z } from "zod";
import { time } from "./common.js";

export const serverInfo = z.object({
  version: z.string(),
  mode: z.enum(["local", "kubernetes"]),
  now: time,
  revision: z.string().describe("It changes whenever `/events` would give notice"),
  user: z.object({ name: z.string(), admin: z.boolean() }).describe("Who is asking"),
  mayRunCommands: z.boolean().describe("False for the console's cookie without its key"),
  leading: z.boolean().describe("False for a standby replica"),
  legacyBlocking: z.boolean(),
  schedulerNames: z.array(z.string()).describe("On Kubernetes"),
  notice: z.string().nullable().describe("The operator's message for the console"),
  runsKnownSince: time.nullable().describe("On Kubernetes: `history` may lack the runs that ended earlier"),
  canControlJobs: z.boolean().describe("Whether it submits, changes and shows the logs of jobs"),
  hasAccounts: z.boolean().describe("Whether it hands out tokens to users"),
});

export const userList = z.object({
  users: z.array(z.object({ name: z.string(), admin: z.boolean(), createdAt: time })),
});

export const newUser = z.strictObject({
  name: z.string().min(1).max(64),
  admin: z.boolean().default(false),
});

export const issuedToken = z.object({
  name: z.string(),
  admin: z.boolean(),
  token: z.string(),
  delivered: z
    .boolean()
    .describe("Whether the user's commands on the server's machine find it by themselves"),
});

export const addedGroup = z.object({
  added: z.array(issuedToken),
  kept: z.array(z.string()).describe("The members who had a token already"),
});

export const signInLink = z.object({
  path: z.string().describe("Add it to the server's URL. It works once"),
  expiresAt: time,
});

export const signIn = z.strictObject({
  secret: z.string().min(1).describe("A link's one-time code, or a token"),
});

export const health = z.object({
  ready: z.boolean(),
  leading: z.boolean(),
  problem: z.string().nullable(),
});
