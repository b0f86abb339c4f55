"""Uses submitit as its own documentation does, and prints what came back as JSON."""

import json
import os
import subprocess
import time
from pathlib import Path

import submitit


def until(check):
    while not check():
        time.sleep(0.1)


def executor(**parameters):
    made = submitit.AutoExecutor(folder="logs/%j", cluster="slurm")
    made.update_parameters(**{"timeout_min": 5, **parameters})
    return made


def where():
    job = submitit.JobEnvironment()
    return [job.global_rank, job.num_tasks, os.environ["CUDA_VISIBLE_DEVICES"].count(",") + 1]


def sleep(mark):
    Path(mark).touch()
    time.sleep(600)


class Training:
    step = 0

    def __call__(self):
        if self.step == 0:
            self.step = 1
            sleep("training")
        return [self.step, os.environ["SLURM_RESTART_COUNT"]]

    def checkpoint(self):
        set_limit(submitit.JobEnvironment().job_id, 5)
        return submitit.helpers.DelayedSubmission(self)


def set_limit(job_id, minutes):
    subprocess.check_call(["scontrol", "update", f"JobId={job_id}", f"TimeLimit={minutes}"])


def state_of(job):
    until(lambda: job.get_info(mode="force").get("State") not in ("PENDING", "RUNNING"))
    return job.get_info()["State"]


single = executor(slurm_partition="other", mem_gb=1, cpus_per_task=2).submit(pow, 2, 10)
array = executor(slurm_array_parallelism=2).map_array(pow, [1, 2, 3], [2, 2, 2])
broken = executor().submit(int, "not a number")
tasks = executor(tasks_per_node=2, gpus_per_node=2).submit(where)
cancelled = executor().submit(sleep, "sleeping")
training = executor(slurm_signal_delay_s=59).submit(Training())

until(Path("sleeping").exists)
cancelled.cancel()
# In place of waiting for minutes, this brings its limit near.
until(Path("training").exists)
set_limit(training.job_id, 1)

print(json.dumps({
    "single": [single.result(), state_of(single)],
    "array": [[job.job_id.split("_")[1], job.result()] for job in array],
    "exception": ["not a number" in str(broken.exception()), state_of(broken)],
    "tasks": tasks.results(),
    "cancelled": state_of(cancelled),
    "requeued": [training.result(), "this job is timed-out" in training.stdout()],
}))
