"""The same batch on a Dask cluster of two real worker processes, on loopback."""

import os

import psutil
import pytest

from speechplag.listening import erase_transcripts, file_hash
from tests.run.helpers import BANK, TINY, cache_entries, results, run, start, wait_until

distributed = pytest.importorskip("distributed")
jiwer = pytest.importorskip("jiwer")

LOOPBACK = "127.0.0.1"


@pytest.fixture
def client():
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            memory_limit=0,
            host=LOOPBACK,
            dashboard_address=f"{LOOPBACK}:0",
            worker_dashboard_address=f"{LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False, "allowed_failures": 1},
            silence_logs=50,
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_a_cluster_gives_the_local_results_though_a_worker_is_killed(tmp_path, clip, client):
    recordings = [clip(f"in/{answer:02}.wav", answer) for answer in range(1, 5)]
    command = ("score", tmp_path / "in", "--sources", BANK, *TINY)
    pids = client.run(os.getpid)
    process = start(*command, "--scheduler", client.scheduler.address, "--out", tmp_path / "remote")
    wait_until(lambda: all(client.processing().values()) or process.poll() is not None)
    assert all(client.processing().values()), process.communicate()
    psutil.Process(next(iter(pids.values()))).kill()
    process.communicate()
    assert process.returncode == 0 and len(cache_entries(*recordings)) == 4

    for path in recordings:
        erase_transcripts(file_hash(path))
    assert run(*command, "--out", tmp_path / "local") == 0
    remote, local = ([r for _, r in sorted(results(tmp_path / name).items())] for name in ("remote", "local"))
    assert [(r["id"], r["status"], r["source"]) for r in remote] == [
        (r["id"], r["status"], r["source"]) for r in local
    ]
    assert {"flagged", "clear"} == {r["status"] for r in remote}
    assert jiwer.wer(*([r["transcript"] for r in rows] for rows in (local, remote))) < 0.01
