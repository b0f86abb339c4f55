/** Every command with its summary, as the help lists them. Each has a file of its name in `commands/`. */
export const COMMAND_GROUPS = {
  Jobs: {
    submit: "Put a command in a queue, and print the job's id",
    run: "Wait in a queue, then run a command on this terminal",
    jobs: "List waiting and running jobs",
    why: "Say why a job waits and until when, or how it ended",
    logs: "Print a job's output",
    wait: "Wait for jobs to end, and return their exit code",
    cancel: "Stop jobs, or take them out of line for good",
    hold: "Keep waiting jobs from starting",
    release: "Put held jobs back in line",
    set: "Change a job's time limit, queue or priority",
    priority: "Change a job's priority",
    rerun: "Submit an ended job again, or the failed jobs of an array",
  },
  Queues: {
    queues: "Show the tree of queues, with their use and who holds each line",
    usage: "Show who used how many GPU-hours, by user or queue",
    queue: "Create, change, open, close or delete a queue",
    apply: "Create or update queues and priority classes from manifests",
  },
  Server: {
    serve: "Schedule jobs on this machine, or pods on Kubernetes",
    gpus: "Show who holds each GPU and how busy it is, or drain one",
    console: "Open the web console, signed in",
    token: "Print your kubeconfig's token, for a server on Kubernetes",
    user: "Give out and revoke users' tokens",
    backup: "Copy the server's queues, users and jobs to a file",
    restore: "Go back to a backup, and hold the jobs that were unfinished",
  },
  "Trying strategies": {
    history: "Print every run that has ended, as a trace CSV",
    simulate: "Replay a trace, and compare strategies on it",
    plan: "Show what one pass would do with a dump of a Kubernetes cluster",
  },
  More: {
    slurm: "Install sbatch, squeue and the rest, for scripts and tools that speak Slurm",
    completion: "Print a completion script for bash, zsh or fish",
  },
} as const;
