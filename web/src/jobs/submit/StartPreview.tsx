import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Clock3, Zap } from "lucide-react";
import { type ReactNode, useRef } from "react";
import type { SubmitPreview } from "../../../../src/server/api";
import { LIVE } from "../../api/cache";
import { failedAs, request } from "../../api/request";
import { formatCount } from "../../format";
import { Callout } from "../../ui/Callout";
import { controlAtFault, describeFault } from "../../ui/form";
import { useSettled } from "../../ui/useSettled";
import { StartSentence } from "../StartTime";
import { readTerms, type Terms } from "./submit-form";

/** An error as it survives JSON. */
interface Problem {
  readonly message: string;
  readonly field?: string;
}

interface Preview {
  /** It speaks of what the form holds now. */
  readonly isSettled: boolean;
  readonly answer?: SubmitPreview;
  readonly problem?: Problem;
}

function tryTerms(
  form: FormData | undefined,
  resources: readonly string[],
): { terms?: Terms; problem?: Problem } {
  try {
    return { terms: form && readTerms(form, resources) };
  } catch (error) {
    return { problem: problemIn(error) };
  }
}

function problemIn(error: unknown): Problem {
  const { message, field } = error as Problem;
  return { message, field };
}

/** A refusal is an answer too. As a query's error it would be forgotten whenever the page asks again. */
async function rehearse(terms: Terms | undefined): Promise<Omit<Preview, "isSettled">> {
  try {
    return {
      answer: await request("POST /jobs/preview", { body: { ...terms, command: ["/bin/sh"], cwd: "/" } }),
    };
  } catch (error) {
    if (failedAs(error as Error, "unauthenticated")) throw error;
    return { problem: problemIn(error) };
  }
}

/** When a job with these terms would start. Its command plays no part, so typing that asks nothing. */
export function useStartPreview(form: FormData | undefined, resources: readonly string[]): Preview {
  const typed = JSON.stringify(tryTerms(form, resources));
  const settled = useSettled(typed);
  const { terms, problem }: ReturnType<typeof tryTerms> = JSON.parse(settled);
  const { data, isPlaceholderData } = useQuery({
    queryKey: [LIVE, "submit", settled],
    queryFn: () => rehearse(terms),
    enabled: terms !== undefined,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const isKnown = problem !== undefined || (data !== undefined && !isPlaceholderData);
  return { isSettled: typed === settled && isKnown, answer: data?.answer, problem: problem ?? data?.problem };
}

function describe({ startsNow, queue, position, reason, estimate, jobs }: SubmitPreview): ReactNode {
  const subject = jobs > 1 ? `The first of its ${formatCount(jobs)} jobs` : "It";
  if (startsNow) return <strong>{`${subject} would start now, in queue ${queue}.`}</strong>;
  return (
    <>
      <StartSentence estimate={estimate} />
      <p>
        {subject} would {position === null ? "wait" : `be number ${formatCount(position)}`} in queue {queue}.{" "}
        {reason?.message}
      </p>
    </>
  );
}

export function StartPreview({ preview: { isSettled, answer, problem } }: { preview: Preview }): ReactNode {
  const startsNow = !problem && answer?.startsNow;
  const box = useRef<HTMLElement>(null);
  const fault =
    problem && describeFault(problem, controlAtFault(box.current?.closest("form") ?? null, problem));
  return (
    <section
      ref={box}
      className="start-preview"
      aria-label="Expected start"
      aria-live="polite"
      aria-busy={!isSettled}
    >
      <Callout tone={problem ? "warn" : startsNow ? "good" : "accent"} icon={startsNow ? Zap : Clock3}>
        {fault ?? (answer ? describe(answer) : "Working out when it would start…")}
      </Callout>
    </section>
  );
}
