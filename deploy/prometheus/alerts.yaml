# The thresholds suit jobs that run for hours: scale them to yours. The Helm chart has a copy in monitoring/.
groups:
  - name: headway
    rules:
      - alert: HeadwayStalled
        # Held jobs, and those that wait for another or in a closed queue, are meant to wait.
        expr: |
          max by (job) (sum by (job, instance) (headway_waiting_jobs{reason!~"Held|Dependency|QueueClosed"})) > 0
          unless max by (job) (headway_queue_running_jobs) > 0
          unless sum by (job) (increase(headway_queue_wait_seconds_count[5m])) > 0
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: Jobs wait, and nothing runs or starts.
          description: "`headway jobs` gives their reasons."

      - alert: HeadwayIdleGPUs
        expr: |
          max by (job) (headway_used{resource="nvidia.com/gpu"} / headway_capacity) < 0.5
          and max by (job) (headway_waiting_jobs{reason=~"Resources|Blocked|Reserved|Preempting"}) > 0
          unless sum by (job) (increase(headway_queue_wait_seconds_count[5m])) > 0
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: Jobs wait and none starts, with only {{ $value | humanizePercentage }} of the GPUs in use.
          description: "`headway why` on the first job in line says what keeps it out."

      - alert: HeadwayJobsCannotStart
        expr: |
          max by (job, queue, reason) (
            headway_waiting_jobs{reason=~"Unsupported|QueueNotFound|Forbidden|Oversized|GangIncomplete"}
          ) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: Jobs in queue {{ $labels.queue }} wait as {{ $labels.reason }}, and will until somebody acts.
          description: "`headway jobs` says what is wrong with each."

      - alert: HeadwayGangDegraded
        expr: max by (job, queue) (headway_queue_degraded_gangs) > 0
        # Longer than the default gang timeout, so these are the gangs that Headway may not send back.
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A gang in queue {{ $labels.queue }} runs below its minimum, and keeps its other GPUs.
          description: "`headway jobs -q {{ $labels.queue }}` says what it lacks."

      - alert: HeadwayPodsStuck
        expr: max by (job, queue) (headway_queue_stuck_pods) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: Pods in queue {{ $labels.queue }} hold room on a node, and have not started.
          description: "`headway jobs -q {{ $labels.queue }}` names them."

      - alert: HeadwayQueueBlocked
        expr: max by (job, queue) (headway_queue_blocked_seconds) > 2 * 3600
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: One job has held the line of queue {{ $labels.queue }} for {{ $value | humanizeDuration }}.
          description: >-
            `headway queues` names the job, and `headway why` says what it lacks.
            `headway queue set {{ $labels.queue }} --strategy backfill --dry-run` shows who could pass it.

      - alert: HeadwayJobStarving
        # A long wait in a queue that starts nothing is a backlog. Here, other jobs keep starting.
        expr: |
          max by (job, queue) (headway_queue_oldest_wait_seconds) > 24 * 3600
          and sum by (job, queue) (increase(headway_queue_wait_seconds_count[6h])) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A job in queue {{ $labels.queue }} has waited {{ $value | humanizeDuration }} while others start.
          description: >-
            `headway jobs -q {{ $labels.queue }}` gives its reason.
            The strategies backfill and adaptive reserve room for big jobs.

      - alert: HeadwayQueueBroken
        expr: max by (job, queue) (headway_queue_broken) == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A fault in the queue tree stops queue {{ $labels.queue }}.
          description: "`headway queues` says what is wrong."

      - alert: HeadwayNotScheduling
        expr: |
          max by (job) (headway_ready * headway_leading) == 0
          or absent(headway_ready)
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: No Headway server is ready and leading.
          description: Running jobs go on, but none starts. /readyz and the server's log say why.

      - alert: HeadwaySlowPasses
        expr: histogram_quantile(0.9, sum by (job, le) (rate(headway_pass_duration_seconds_bucket[10m]))) > 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: One pass in ten takes longer than {{ $value | humanizeDuration }}.
