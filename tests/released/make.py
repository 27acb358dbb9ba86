"""Makes an archive of every kind of folder that a release stores, for `tests/test_released.py`.

PYTHONPATH=RELEASE/.typing:tests/support python tests/released/make.py tests/released/NAME.tar.xz

RELEASE is a checkout of the release, and NAME its commit. An archive is never made again by later
code: it stands for the folders on users' disks.
"""

import sys
import tarfile
import tempfile
from contextlib import chdir, suppress
from pathlib import Path

import stored_runs as stored
from fake_server import FakeServer

import voirdire
from voirdire.api.comparing import lock_plan

# What a report makes again, and locks.
LEFT_OUT = ("*.png", "report.md", "junit.xml", ".lock")


def make(url: str) -> None:
    served = {"model": "m", "base_url": url}
    for name, (audits, options) in stored.RUNS.items():
        voirdire.audit(*audits, **served, **options, out=name)
    for name, (audits, options) in stored.INTERRUPTED.items():
        with suppress(voirdire.IncompleteRunError):
            voirdire.audit(*audits, **served, **options, out=name, max_calls=30)
    voirdire.analyze("calibration", stored.FORECASTS, out="analyzed")
    lock_plan("plan.json", "pairwise", base_url=url, **stored.COMPARED)
    voirdire.compare("pairwise", base_url=url, plan="plan.json", out="compared", **stored.COMPARED)
    for _ in range(3):
        voirdire.nightly(model="flawless", base_url=url, data=stored.PAIRS, history="history")
    voirdire.judge_file(stored.PAIRS, **served, samples=1, out="judged")
    voirdire.ask("What is 4 + 0?", **served, out="asked")


def pack(archive: Path, url: str) -> None:
    with tarfile.open(archive, "w:xz") as packed:
        for file in sorted(Path().rglob("*")):
            if file.is_file() and not any(map(file.match, LEFT_OUT)):
                file.write_bytes(file.read_bytes().replace(url.encode(), stored.ADDRESS.encode()))
                entry = tarfile.TarInfo(file.as_posix())
                entry.size = file.stat().st_size
                with file.open("rb") as content:
                    packed.addfile(entry, content)


if __name__ == "__main__":
    target = Path(sys.argv[1]).resolve()
    server = FakeServer()
    server.model = stored.model
    with tempfile.TemporaryDirectory() as home, chdir(home):
        make(server.url)
        pack(target, server.url)
    server.close()
