"""The local executor: jobs in parallel, within this machine's cores and memory."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any

import joblib
import psutil
from threadpoolctl import threadpool_limits

from cellarena.data.table import cgroup_limits
from cellarena.execute.executor import Feed
from cellarena.execute.job import Job
from cellarena.execute.scoring import Scoring
from cellarena.execute.settings import Settings
from cellarena.runtime.interface import Limits
from cellarena.runtime.machine import Machine
from cellarena.runtime.watchdog import INTERRUPTED
from cellarena.store import Store

DEFAULT_SECONDS = 6 * 3600
_USABLE_MEMORY = 0.85


class Pool:
    def __init__(self, settings: Settings, machine: Machine, store: Store) -> None:
        self._settings, self._machine, self._store = settings, machine, store
        # joblib's count heeds CPU affinity and cgroup quotas; an engine in a virtual machine has its own size.
        engine = getattr(machine.runtime, "info", {})
        cores = min(joblib.cpu_count(), engine.get("NCPU") or joblib.cpu_count())
        total = min([psutil.virtual_memory().total, *cgroup_limits()])
        self._usable_mb = round(_USABLE_MEMORY * min(total, engine.get("MemTotal") or total) / 2**20)
        self.workers = settings.jobs or max(1, cores // (settings.threads or 1))
        self.most_memory_mb = max(self._usable_mb, settings.memory_mb or 0)
        self.most_seconds: float = DEFAULT_SECONDS

    def limits(self, need: Limits) -> Limits:
        fair_mb = min(self._usable_mb, max(2 * need.memory_mb, self._usable_mb // self.workers))
        settings = self._settings
        return Limits(settings.timeout_seconds or DEFAULT_SECONDS, settings.memory_mb or fair_mb, need.threads)

    def run(self, feed: Feed, finished: Callable[[Job], None]) -> None:
        waiting: deque[Job] = deque()
        running: dict[Future[None], Job] = {}
        INTERRUPTED.clear()
        threads = ThreadPoolExecutor(self.workers)
        try:
            while True:
                jobs, builds = feed()
                waiting += jobs
                if not (waiting or running or builds):
                    return
                # For the record of how many shared the machine: a build slows a job as another job would.
                workers = min(self.workers, len(waiting) + len(running) + len(builds))
                while waiting and self._has_room(waiting[0], list(running.values())):
                    job = waiting.popleft()
                    runtime = self._machine.runtime_of(job.environment)
                    running[threads.submit(job.run, runtime, self._store, workers)] = job
                awaited: list[Future[Any]] = [*running, *builds]
                for future in wait(awaited, return_when=FIRST_COMPLETED).done & running.keys():
                    future.result()
                    finished(running.pop(future))
        finally:
            # After an interrupt or an error, this ends the jobs that still run and waits for them to clear up.
            INTERRUPTED.set()
            threads.shutdown()
            INTERRUPTED.clear()

    def score(self, scorings: list[Scoring]) -> None:
        parts = [part for each in scorings for part in each.split(self._workers_for(each, len(scorings)))]
        with threadpool_limits(1), ThreadPoolExecutor(self.workers) as threads:
            list(threads.map(lambda part: part.run(self._store), parts))

    def _workers_for(self, scoring: Scoring, among: int) -> int:
        """Each holds its own copy of the cells."""
        return max(1, min(self.workers, self._usable_mb // max(1, scoring.limits.memory_mb)) // among)

    def _has_room(self, job: Job, running: list[Job]) -> bool:
        needed_mb = sum(each.estimate_mb for each in [job, *running])
        places = sum(each.limits.threads for each in [job, *running]) // (self._settings.threads or 1)
        return not running or (places <= self.workers and needed_mb <= self._usable_mb)
