"""python -m tests.fuzz TARGET SECONDS: prints each distinct failure, with its input. Needs atheris."""

import os
import sys
import tempfile
import time
import traceback
from pathlib import Path
from random import Random

import atheris
import django

from tests.fuzz.mutation import mutate

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
with atheris.instrument_imports(include=["inventory", "advisor"]):
    django.setup()
    from tests.fuzz.targets import TARGETS

SLOW_SECONDS = 3
if len(sys.argv) != 3 or sys.argv[1] not in TARGETS:
    sys.exit(f"{__doc__}\nTargets: {' '.join(TARGETS)}")
target = TARGETS[sys.argv[1]]
folder = Path(tempfile.mkdtemp(prefix="gpu-portal-fuzz-"))
seen = set()


def report(failure, data):
    if failure not in seen:
        seen.add(failure)
        (path := folder / f"find-{len(seen)}").write_bytes(data)
        print(f"FIND {failure}: {path}", flush=True)


def run(data):
    started = time.process_time()
    try:
        target.check(data.decode(errors="replace"))
    except Exception as error:
        frames = traceback.extract_tb((error.__cause__ or error).__traceback__)
        own = [frame for frame in frames if "/lib/python" not in frame.filename] or frames
        report(f"{type(error).__name__} at {own[-1].filename}:{own[-1].lineno}", data)
    if time.process_time() - started > SLOW_SECONDS:
        report("slow", data)


def mutator(data, size, seed):
    random = Random(seed)
    if random.random() < 0.2:
        return atheris.Mutate(data, size)
    return mutate(data.decode(errors="replace"), random).encode(errors="replace")[:size]


(corpus := folder / "corpus").mkdir()
for number, text in enumerate(target.seeds):
    (corpus / str(number)).write_text(text)
options = [f"-max_total_time={sys.argv[2]}", "-max_len=40000", "-timeout=30", f"-artifact_prefix={folder}/"]
atheris.Setup([sys.argv[0], *options, str(corpus)], run, custom_mutator=mutator)
atheris.Fuzz()
