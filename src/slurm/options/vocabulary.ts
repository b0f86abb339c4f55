/** Every option of sbatch and srun, by what becomes of it. */

import { Grammar } from "./getopt.js";

const HONOURED = `
  c,cpus-per-task= cpus-per-gpu= mincpus= mem= mem-per-cpu= mem-per-gpu= exclusive?
  gres= G,gpus= gpus-per-node= gpus-per-task= gpus-per-socket= gpu-bind=
  N,nodes= n,ntasks= ntasks-per-node= tasks-per-node= ntasks-per-gpu= w,nodelist= x,exclude=
  p,partition= J,job-name= t,time= nice? priority= H,hold d,dependency= signal= comment= b,begin=
  D,chdir= o,output= e,error= i,input= open-mode= export= Q,quiet v,verbose test-only`;

const SBATCH_ONLY = "a,array= wrap= parsable W,wait requeue no-requeue kill-on-invalid-dep= ignore-pbs";
const SRUN_ONLY =
  "pty l,label u,unbuffered K,kill-on-bad-exit? exact overlap mpi= E,preserve-env W,wait= cpu-bind= cpu_bind=";

/** They change nothing on one machine without accounts, mail or binding to cores. */
const WITHOUT_EFFECT = `
  A,account= q,qos= wckey= mail-type= mail-user= M,clusters= time-min= tmp= hint= m,distribution= mem-bind=
  threads-per-core= cores-per-socket= sockets-per-node= ntasks-per-core= ntasks-per-socket= B,extra-node-info=
  gres-flags= switches= contiguous spread-job use-min-nodes wait-all-nodes= k,no-kill? s,oversubscribe
  get-user-env? propagate? profile= acctg-freq= mcs-label= network= prefer= S,core-spec= thread-spec=`;

/** They would change what runs, or when. */
const NOT_HONOURED = `
  C,constraint= batch= reservation= L,licenses= deadline= F,nodefile= O,overcommit export-file= uid= gid=
  cpu-freq= gpu-freq= bb= bbf= container= container-image= container-mounts= cluster-constraint= reboot`;
const NOT_HONOURED_BY_SRUN =
  "multi-prog jobid= prolog= epilog= task-prolog= task-epilog= x11? I,immediate? bcast?";

const SHARED = `${HONOURED} ${WITHOUT_EFFECT} ${NOT_HONOURED}`;

export const SBATCH = new Grammar(`${SHARED} ${SBATCH_ONLY}`);
export const SRUN = new Grammar(`${SHARED} ${SRUN_ONLY} ${NOT_HONOURED_BY_SRUN}`);

export const withoutEffect = new Set(new Grammar(WITHOUT_EFFECT).names);
export const notHonoured = new Set(new Grammar(`${NOT_HONOURED} ${NOT_HONOURED_BY_SRUN}`).names);

export function describeOptions(command: "sbatch" | "srun"): string {
  return new Grammar(`${HONOURED} ${command === "sbatch" ? SBATCH_ONLY : SRUN_ONLY}`).describe();
}

/** Ways to say one thing, of which the last one given counts. */
export const ALTERNATIVES: readonly (readonly string[])[] = [
  ["mem", "mem-per-cpu", "mem-per-gpu"],
  ["gres", "gpus", "gpus-per-node", "gpus-per-socket"],
  ["cpus-per-task", "cpus-per-gpu"],
  ["ntasks-per-node", "tasks-per-node"],
  ["requeue", "no-requeue"],
  ["nice", "priority"],
];

/** Variables that stand for options of sbatch. They beat directives, and flags beat them. */
export const SBATCH_VARIABLES: Readonly<Record<string, string>> = {
  SBATCH_TIMELIMIT: "time",
  SBATCH_MEM_PER_NODE: "mem",
  SBATCH_ARRAY_INX: "array",
  ...Object.fromEntries(
    `job-name partition account qos constraint reservation gres gpus gpus-per-node gpus-per-task cpus-per-gpu
     mem-per-cpu mem-per-gpu exclusive output error open-mode export signal requeue no-requeue wait`
      .split(/\s+/)
      .map((name) => [`SBATCH_${name.toUpperCase().replaceAll("-", "_")}`, name]),
  ),
};
