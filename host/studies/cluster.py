"""Doing a study's runs on a Dask cluster. Jobs and run folders travel as messages: no file is shared."""

import logging
from collections.abc import Generator, Sequence
from pathlib import Path

from host.files import write_atomically
from host.studies.job import perform_elsewhere
from host.studies.plan import PlannedRun
from protocol.errors import InputError, JobError

CONNECT_SECONDS = 15


def run_on_cluster(
    runs: Sequence[PlannedRun], out: Path, scheduler: str
) -> Generator[tuple[PlannedRun, str | None], None, None]:
    """Each run as it ends, with its failure if any. Dask gives a lost worker's runs to another."""
    try:
        from distributed import Client, KilledWorker, as_completed
        from distributed.comm import get_address_host_port
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'ethobot[cluster]'") from None
    if any("start_from" in run.condition.job.experiment for run in runs):
        raise InputError("start_from names a folder that a cluster cannot read; run without --scheduler")
    try:
        get_address_host_port(scheduler)  # a client given a malformed address hangs on leaving
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except ValueError as error:
        raise InputError(f"--scheduler {scheduler}: {error}; give it as tcp://HOST:PORT") from None
    except OSError:
        raise JobError(
            f"no Dask scheduler answers at {scheduler}; start one, or leave out --scheduler"
        ) from None
    with client:
        if not client.nthreads():
            logging.getLogger("ethobot").info(f"Waiting for workers to join {scheduler}.")
        waiting = {client.submit(perform_elsewhere, run.job.text(), pure=False): run for run in runs}
        for future in as_completed(list(waiting), loop=client.loop):
            run = waiting.pop(future)
            try:
                failure, files = future.result()
            except KilledWorker:
                failure, files = "every worker that tried it died, perhaps for lack of memory", {}
            except Exception as error:  # a run's own failure is a result, so this is the cluster's
                raise JobError(
                    f"the cluster at {scheduler} failed ({type(error).__name__}: {error}). Check that its scheduler "
                    "is up and that every node has this release of ethobot; the same command carries on"
                ) from None
            future.release()
            _store(files, out / run.folder)
            yield run, failure


def _store(files: dict[str, bytes], folder: Path) -> None:
    for name, content in files.items():
        if not (folder / name).resolve().is_relative_to(folder.resolve()):
            raise JobError(f"a worker sent the file {name}, which lies outside its run folder")
        write_atomically(folder / name, content)
