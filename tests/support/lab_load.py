"""Put a lab into a state that has one of everything a reading must show."""

import re

from tests.support.programs import wait_for
from tests.support.slurm_lab import SlurmLab


def load(lab: SlurmLab) -> None:
    """The site needs four GPU nodes, of which the first two share a partition."""
    gres = {name: re.search(r"Gres=(\S+)", options) for name, options in lab.site.nodes.items()}
    gpu_nodes = {name: found[1] for name, found in gres.items() if found}
    first, second, *_, reserved, drained = gpu_nodes
    partition, cpus = lab.run("sinfo", "-hN", "-o%R %c", f"--nodes={first}").split()[:2]
    one_gpu = f"--gres={gpu_nodes[first].split(',')[0].rpartition(':')[0]}:1"

    def submit(name: str, *args: str) -> int:
        return lab.submit(f"--job-name={name}", f"--partition={partition}", "--time=20", *args)

    lab.run("scontrol", "update", f"NodeName={drained}", "State=DRAIN", "Reason=fan 2 is noisy")
    for name, *options in (
        ("course", "StartTime=now", f"Nodes={reserved}"),
        ("upgrade", "StartTime=now+30days", "Nodes=ALL", "Flags=MAINT"),
    ):
        lab.run("scontrol", "create", f"ReservationName={name}", "Duration=120", "Users=root", *options)

    lab.release(submit("cancelled", "--hold"))
    _wait_until_running(lab, submit("single", one_gpu, f"--nodelist={first}", "-c4", "--mem=6G"))
    _wait_until_running(lab, submit("spread", "--gpus-per-node=1", "-N2", f"--nodelist={first},{second}"))
    if "shard" in gpu_nodes[second]:
        _wait_until_running(lab, submit("shared", "--gres=shard:1", f"--nodelist={second}"))
    sweep_node = first if "shard" in gpu_nodes[second] else second
    sweep = submit("sweep", "--array=1-6%1", "--gres=gpu:1", f"--nodelist={sweep_node}", "--mem-per-cpu=1G")
    wait_for("an array task", lambda: "JobState=RUNNING" in lab.job(sweep))

    blocked = submit("blocked", "--gpus=1", f"--cpus-per-task={cpus}", f"--nodelist={first}", "--mem=8G")
    submit("held back", "--hold", "-N2", "-n4", "-c2", "--gpus-per-task=1", f"--exclude={drained}")
    wait_for("the backfill scheduler", lambda: f"SchedNodeList={first}" in lab.job(blocked))
    wait_for("the array's throttle", lambda: "JobArrayTaskLimit" in lab.job(sweep))
    wait_for("the reservation", lambda: "RESERVED" in lab.run("scontrol", "show", "node", reserved))


def _wait_until_running(lab: SlurmLab, job_id: int) -> None:
    wait_for(f"job {job_id}", lambda: "JobState=RUNNING" in lab.job(job_id))
