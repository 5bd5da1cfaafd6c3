"""A log that finds no GPU has many causes. Beside a script that asks for none, it has one."""

from dataclasses import replace

from advisor.doctor.finding import Finding

# The other rules of this cause name a fault that asking for a GPU would not mend, such as a CPU-only build.
_ONLY_FOUND_NONE = {
    "crashed-on-an-empty-gpu-list",
    "driver-library-absent",
    "job-asked-for-no-gpu",
    "no-cuda-device",
    "ran-without-a-gpu",
    "says-it-has-no-gpu",
    "timed-out-on-the-cpu",
}


def found_no_gpu(finding: Finding) -> bool:
    return finding.rule in _ONLY_FOUND_NONE


def blame_the_script(finding: Finding) -> Finding:
    return replace(
        finding,
        message="Your program found no GPU, and your script asks for none. Slurm gives a job a GPU only "
        "if the job asks for one.",
        next_step="Add --gres=gpu:1. If you gave that to sbatch on the command line, run `nvidia-smi` in "
        "the job to see whether it has a card.",
        confidence="likely",
    )
