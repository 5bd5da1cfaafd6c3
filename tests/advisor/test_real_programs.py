"""Programs from Debian run the API's scripts on a lab, on CPUs. The large ones are in tests/programs."""

import itertools
import re

import pytest

from tests.support.programs import require
from tests.support.slurm_lab import SlurmLab
from tests.support.user_jobs import SITE, changed, user_jobs

TOPOLOGY = """
#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/spce.itp"
[ system ]
Water
[ molecules ]
"""


@pytest.fixture(scope="module")
def lab():
    with SlurmLab(SITE) as lab:
        yield lab


@pytest.fixture
def user(lab, client, db):
    with user_jobs(lab, client, lab.as_user) as user:
        yield user


@pytest.mark.parametrize("gpus", [1, 2])
def test_gromacs_simulates_water_with_a_rank_for_each_gpu(user, gpus):
    require("gmx")
    (user.home / "start.top").write_text(TOPOLOGY)
    (user.home / "grompp.mdp").write_text("nsteps = 10\ndt = 0.001\ncoulombtype = PME\n")
    user.shell("cp start.top topol.top; gmx solvate -cs spc216 -box 2.5 -o conf.gro -p topol.top; gmx grompp")

    output = user.run(changed(user.script(app="GROMACS", gpus=gpus, cpus=2), "-nb gpu", "-nb cpu"))

    assert f"Using {gpus} MPI thread" in output
    assert f"Using {2 // gpus} OpenMP thread" in output
    assert "Finished mdrun" in (user.home / "md.log").read_text()
    assert (user.home / "confout.gro").exists()


@pytest.mark.parametrize("nodes", [1, 2])
def test_the_users_mpirun_has_a_slot_for_each_gpu(user, nodes):
    require("mpirun")
    command = f"mpirun -np {2 * nodes} printenv OMPI_COMM_WORLD_RANK"
    # The lab's nodes claim more cores than this machine has, so the ranks cannot be bound to them.
    user.env["OMPI_MCA_hwloc_base_binding_policy"] = "none"

    output = user.run(user.script(command=command, gpus=2, nodes=nodes))

    assert sorted(re.findall(r"^\d$", output, re.MULTILINE)) == list("0123"[: 2 * nodes])


@pytest.mark.parametrize("environment", ["venv ~/venvs/mine", "source venvs/mine/bin/activate"])
def test_a_virtual_environment_is_active(user, environment):
    user.shell(f"{require('/usr/bin/python3')} -m venv --without-pip venvs/mine")

    output = user.run(
        user.script(environment=environment, command="python -c 'import sys; print(sys.prefix)'")
    )

    assert output == f"{user.home}/venvs/mine\n"


def test_modules_are_loaded_and_a_missing_one_stops_the_job(user):
    login = f'eval "$({require("modulecmd")} bash autoinit)"; module use "$HOME/modules"'
    for name, version in itertools.product(("gcc", "cuda"), ("12.6", "13.0")):
        (user.home / "modules" / name).mkdir(parents=True, exist_ok=True)
        (user.home / "modules" / name / version).write_text(f"#%Module\nappend-path SEEN {name}-{version}\n")

    output = user.run(user.script(environment="module gcc cuda/12.6", command="printenv SEEN"), login)
    job = user.submit(user.script(environment="module cuda/9", command="touch ran"), login)

    assert output == "gcc-13.0:cuda-12.6\n"
    user.wait(job, lambda: user.state(job) == "FAILED")
    assert "cuda/9" in user.output(job)
    assert not (user.home / "ran").exists()
