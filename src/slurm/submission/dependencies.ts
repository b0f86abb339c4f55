import { call } from "../../caller/http.js";
import type { SubmitRequest } from "../../server/api.js";
import { refuse } from "../failure.js";
import { parseIds } from "../ids.js";

type Conditions = Required<Pick<SubmitRequest, "after" | "afterAny" | "afterFailure">>;

export interface Dependencies extends Conditions {
  readonly singleton: boolean;
}

const KINDS = new Map<string, keyof Conditions>([
  ["afterok", "after"],
  ["afterany", "afterAny"],
  ["afternotok", "afterFailure"],
]);

/** From "afterok:7:8,afterany:9,singleton". A bare id is `afterany`. */
export function parseDependencies(text: string): Dependencies {
  if (text.includes("?")) refuse("Headway waits for all of a job's dependencies, not for any one of them.");
  const conditions: Conditions = { after: [], afterAny: [], afterFailure: [] };
  const items = text.split(",").filter((item) => item !== "" && item !== "0");
  let kind: keyof Conditions | undefined = "afterAny";
  for (const item of items.filter((each) => each !== "singleton")) {
    const words = item.split(":");
    if (!/^\d/.test(item)) kind = KINDS.get(words.shift()?.toLowerCase() ?? "");
    if (kind === undefined || words.length === 0) {
      refuse("Job dependency problem. Headway has afterok:ID, afterany:ID, afternotok:ID and singleton.");
    }
    conditions[kind] = conditions[kind].concat(words.flatMap(parseIds));
  }
  return { ...conditions, singleton: items.includes("singleton") };
}

/** The caller's unfinished jobs of this name, which a `singleton` waits for. */
export async function namesakesOf(name: string): Promise<string[]> {
  const { user } = await call("GET /info");
  const { jobs } = await call("GET /jobs", {
    query: { user: user.name, state: "pending,running", search: name },
  });
  return [...new Set(jobs.filter((job) => job.name === name).map((job) => job.array?.id ?? job.id))];
}
