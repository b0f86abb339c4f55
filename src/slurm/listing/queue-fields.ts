/** What squeue can show. */

import { CPU, GPU, MEMORY } from "../../engine/resources/units.js";
import { defineFields } from "./format.js";
import { commandOf, idOf, numberOf, type Row, variableOf } from "./rows.js";
import {
  amountOf,
  elapsedSeconds,
  endOf,
  formatExit,
  formatMemory,
  formatShortSpan,
  formatTime,
  formatTres,
  reasonOf,
  shortStateOf,
  startOf,
  stateOf,
} from "./wording.js";

const NOTHING = "(null)";

const gres = ({ job }: Row): string => (amountOf(job, GPU) > 0 ? `gres:gpu:${amountOf(job, GPU)}` : "N/A");

/** These take one more request for each row, and are empty for other users' jobs. */
export const DETAIL_FIELDS = defineFields<Row>([
  ["Z", "workdir", "WORK_DIR", ({ detail }) => detail?.cwd ?? NOTHING],
  ["o", "command", "COMMAND", (row) => commandOf(row) ?? NOTHING],
  ["k", "comment", "COMMENT", (row) => variableOf(row, "SLURM_JOB_COMMENT") ?? NOTHING],
  ["a", "account", "ACCOUNT", (row) => variableOf(row, "SLURM_JOB_ACCOUNT") ?? NOTHING],
  ["q", "qos", "QOS", (row) => variableOf(row, "SLURM_JOB_QOS") ?? "normal"],
  ["", "numtasks", "TASKS", (row) => variableOf(row, "SLURM_NTASKS") ?? 1],
  ["", "stdout", "STDOUT", ({ detail }) => detail?.log ?? NOTHING],
  ["", "stderr", "STDERR", ({ detail }) => detail?.errorLog ?? detail?.log ?? NOTHING],
]);

export const QUEUE_FIELDS = [
  ...defineFields<Row>([
    ["i", "jobarrayid", "JOBID", idOf],
    ["A", "jobid", "JOBID", numberOf],
    ["F", "arrayjobid", "ARRAY_JOB_ID", ({ job }) => job.array?.id ?? job.id],
    ["K", "arraytaskid", "ARRAY_TASK_ID", ({ job, range }) => range ?? job.array?.index ?? "N/A"],
    ["j", "name", "NAME", ({ job }) => job.name],
    ["P", "partition", "PARTITION", ({ job }) => job.queue],
    ["u", "username", "USER", ({ job }) => job.user],
    ["t", "statecompact", "ST", ({ job }) => shortStateOf(job)],
    ["T", "state", "STATE", ({ job }) => stateOf(job)],
    ["r", "reason", "REASON", ({ job }) => reasonOf(job)],
    [
      "R",
      "reasonlist",
      "NODELIST(REASON)",
      ({ job, node }) => (node && reasonOf(job) === "None" ? node : `(${reasonOf(job)})`),
    ],
    [
      "E",
      "dependency",
      "DEPENDENCY",
      ({ job: { reason } }) =>
        reason?.code === "Dependency" && reason.blockedBy ? `${reason.blockedBy}(unfulfilled)` : NOTHING,
    ],
    ["Q", "prioritylong", "PRIORITY", ({ job }) => job.priority],
    ["p", "priority", "PRIORITY", ({ job }) => job.priority],
    ["M", "timeused", "TIME", ({ job }) => formatShortSpan(elapsedSeconds(job))],
    ["l", "timelimit", "TIME_LIMIT", ({ job }) => formatShortSpan(job.limit)],
    [
      "L",
      "timeleft",
      "TIME_LEFT",
      ({ job }) => formatShortSpan(job.limit && Math.max(0, job.limit - elapsedSeconds(job))),
    ],
    ["V", "submittime", "SUBMIT_TIME", ({ job }) => formatTime(job.submittedAt, "N/A")],
    ["S", "starttime", "START_TIME", ({ job }) => formatTime(startOf(job), "N/A")],
    ["e", "endtime", "END_TIME", ({ job }) => formatTime(endOf(job), "N/A")],
    ["D", "numnodes", "NODES", () => 1],
    ["N", "nodelist", "NODELIST", ({ node }) => node],
    ["B", "batchhost", "EXEC_HOST", ({ node }) => node || "n/a"],
    ["Y", "schednodes", "SCHEDNODES", () => NOTHING],
    ["f", "feature", "FEATURES", () => NOTHING],
    ["v", "reservation", "RESERVATION", () => NOTHING],
    ["C", "numcpus", "CPUS", ({ job }) => amountOf(job, CPU)],
    ["c", "mincpus", "MIN_CPUS", ({ job }) => amountOf(job, CPU)],
    ["m", "minmemory", "MIN_MEMORY", ({ job }) => formatMemory(amountOf(job, MEMORY))],
    ["b", "tres-per-node gres", "TRES_PER_NODE", gres],
    ["", "tres-per-job", "TRES_PER_JOB", gres],
    ["", "tres-alloc tres", "TRES_ALLOC", ({ job }) => formatTres(job)],
    ["", "exit_code", "EXIT_CODE", ({ job }) => formatExit(job)],
  ]),
  ...DETAIL_FIELDS,
];
