import type { UseQueryResult } from "@tanstack/react-query";
import { Inbox, SearchX } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Job, JobList as Jobs } from "../../../src/server/api";
import { PAGE_SIZE, useJobs } from "../api/queries";
import { countOf } from "../format";
import { Button } from "../ui/Button";
import { Pager } from "../ui/Pager";
import { Loaded, Placeholder } from "../ui/Placeholder";
import { Segmented } from "../ui/Segmented";
import { useAddressFields } from "../ui/useAddressFields";
import { SelectionBar } from "./actions/SelectionBar";
import { JobsTable } from "./JobsTable";
import { STATE_LABELS } from "./labels";
import { SubmitHint } from "./SubmitHint";

const NO_FILTERS = { search: "", state: "", queue: "", user: "" };
const STATE_FILTERS = [
  { value: "", label: "All" },
  { value: "pending", label: "Waiting" },
  { value: "running", label: "Running" },
  { value: "succeeded", label: "Succeeded" },
  { value: "failed,timeout,lost", label: "Failed" },
  { value: "cancelled", label: "Cancelled" },
];

type Filters = typeof NO_FILTERS;

export interface List {
  /** Of the array whose jobs these are. */
  readonly id: string | undefined;
  readonly filters: Filters;
  readonly offset: number;
  readonly jobs: UseQueryResult<Jobs>;
  /** "12 jobs", or a space until that is known. */
  readonly count: string;
  filter(changes: Partial<Filters>): void;
  turnTo(offset: number): void;
}

/** One page of jobs, by the filters in the address: of all jobs, newest first, or of the array with this `id`. */
export function useJobList({ id }: { id?: string } = {}): List {
  const [fields, setFields] = useAddressFields();
  const read = (name: string): string => fields.get(name) ?? "";
  const state = read("state")
    .split(",")
    .filter((name) => Object.hasOwn(STATE_LABELS, name))
    .join();
  const filters = id
    ? { ...NO_FILTERS, state }
    : { search: read("search"), state, queue: read("queue"), user: read("user") };
  const offset = Math.max(0, Number.parseInt(read("offset"), 10) || 0);
  const jobs = useJobs({ ...filters, id, order: id ? "oldest" : "newest", offset, limit: PAGE_SIZE });
  return {
    id,
    filters,
    offset,
    jobs,
    count: jobs.data ? countOf(jobs.data.total, "job") : "\u00a0",
    filter: (changes) => setFields({ ...changes, offset: "" }),
    turnTo: (to) => setFields({ offset: to > 0 ? String(to) : "" }),
  };
}

export function StateFilter({ list: { filters, filter } }: { list: List }): ReactNode {
  const { state } = filters;
  // An address may hold any states, and no filter may be invisible.
  const label = state
    .split(",")
    .map((name) => STATE_LABELS[name as Job["state"]]?.text)
    .join(", ");
  const isUsual = STATE_FILTERS.some(({ value }) => value === state);
  const options = isUsual ? STATE_FILTERS : [...STATE_FILTERS, { value: state, label }];
  return <Segmented label="State" options={options} value={state} onChange={(to) => filter({ state: to })} />;
}

function Nothing({ list }: { list: List }): ReactNode {
  return Object.values(list.filters).some(Boolean) ? (
    <Placeholder icon={SearchX} title="No job matches">
      <Button onClick={() => list.filter(NO_FILTERS)}>Clear the filters</Button>
    </Placeholder>
  ) : (
    <Placeholder icon={Inbox} title="No jobs yet">
      <SubmitHint />
    </Placeholder>
  );
}

/** The selection lasts through other pages and filters, so its dialog lists every job in it. */
export function JobList({ list }: { list: List }): ReactNode {
  const [selected, setSelected] = useState<readonly Job[]>([]);
  const { filters, offset, jobs } = list;
  const view = JSON.stringify([filters, offset, jobs.isPlaceholderData]);
  return (
    <>
      <div className="card">
        <Loaded query={jobs} what="the jobs">
          {({ total, jobs: page }) => (
            <>
              {total === 0 ? (
                <Nothing list={list} />
              ) : (
                <JobsTable
                  jobs={page}
                  view={view}
                  isOfOneArray={list.id !== undefined}
                  selected={selected}
                  onSelect={setSelected}
                />
              )}
              <Pager noun="jobs" offset={offset} size={PAGE_SIZE} total={total} onChange={list.turnTo} />
            </>
          )}
        </Loaded>
      </div>
      <SelectionBar jobs={selected} shown={jobs.data?.jobs ?? []} onClear={() => setSelected([])} />
    </>
  );
}
