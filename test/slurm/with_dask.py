"""Starts two workers with dask-jobqueue, and prints what they computed as JSON."""

import json
import os

from dask_jobqueue import SLURMCluster
from distributed import Client

loopback = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
workers = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

with SLURMCluster(
    cores=1, memory="1GB", queue="other", account="lab", log_directory="dask", nanny=False,
    scheduler_options=loopback, worker_extra_args=workers,
) as cluster, Client(cluster) as client:
    cluster.scale(jobs=2)
    client.wait_for_workers(2)
    print(json.dumps({
        "sum": sum(client.gather(client.map(pow, range(10), [2] * 10))),
        "jobs": sorted(client.run(os.getenv, "SLURM_JOB_ID").values(), key=int),
    }))
