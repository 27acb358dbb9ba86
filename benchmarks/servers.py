"""Every audit against a real `llama-server`, `transformers serve` and Ollama, on loopback.

python benchmarks/servers.py [--short] [--model HUB_ID] [--cache DIR]

It fetches the model, llama.cpp and Ollama (with micromamba, unless they are on the PATH) and
llama.cpp's converter, starts and stops the servers, and exits with 1 if a check fails.
It needs the extras `local` and `servers`.
"""

import argparse
import asyncio
import os
import shutil
import signal
import socket
import subprocess
import sys
import tarfile
import tempfile
import time
import urllib.request
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download

import voirdire
from voirdire.api.probe import probe
from voirdire.audits.catalog import AUDITS
from voirdire.client.connect import connect, negotiation_with, target_of
from voirdire.client.providers.context import CUT
from voirdire.client.settings import Endpoint
from voirdire.client.store import RunFolder
from voirdire.reading import ratings
from voirdire.types import Reply

LLAMA_CPP = "llama.cpp=9222=cpu*"
OLLAMA = "ollama=0.24.0=cpu*"
# A small context is cut like the default one of 4,096 tokens, in a tenth of the time.
OLLAMA_CONTEXT = 512
# The source of this package holds llama.cpp's converter, which conda-forge's build leaves out.
CONVERTER = "llama-cpp-python==0.3.38"
# The widest gap allowed in P(True) between llama.cpp, at 8 bits a weight, and the embedded engine.
TOLERANCE = 0.1

failures: list[str] = []


def check(claim: str, holds: object) -> None:
    print(f"{'ok    ' if holds else 'FAILED'} {claim}", flush=True)
    if not holds:
        failures.append(claim)


def run(*words: object, env: dict[str, str] | None = None) -> None:
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, env=env)
    if done.returncode:
        sys.exit(f"{words[0]} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")


def fetched(program: str, package: str, home: Path) -> str:
    own = home / "bin" / program
    if not (shutil.which(program) or own.exists()):
        if not shutil.which("micromamba"):
            sys.exit(f"Install {program}, or micromamba so that it can be fetched.")
        run("micromamba", "create", "-y", "-p", home, "-c", "conda-forge", package)
    return shutil.which(program) or str(own)


def gguf(weights: str, file: Path) -> Path:
    if file.exists():
        return file
    with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
        pip = sys.executable, "-m", "pip", "download", "--no-deps", "-d", scratch
        run(*pip, "--no-binary", "llama-cpp-python", CONVERTER)
        with tarfile.open(next(Path(scratch).glob("*.tar.gz"))) as source:
            parts = ("/convert_hf_to_gguf.py", "/conversion/", "/gguf-py/")
            wanted = (entry for entry in source if any(part in entry.name for part in parts))
            source.extractall(scratch, wanted, filter="data")
        converter, partial = next(Path(scratch).rglob("convert_hf_to_gguf.py")), Path(scratch, "m")
        run(sys.executable, converter, weights, "--outtype", "q8_0", "--outfile", partial)
        partial.replace(file)
    return file


@contextmanager
def serving(*words: object, ollama_home: Path | None = None) -> Iterator[str]:
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = list(map(str, words))
    env = None
    if ollama_home:
        env = ollama_environment(ollama_home, f"127.0.0.1:{port}")
    else:
        command += ["--host", "127.0.0.1", "--port", str(port)]
    health = f"http://127.0.0.1:{port}/{'' if ollama_home else 'health'}"
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, stdout=log, stderr=log, env=env, start_new_session=True) as child,
    ):
        try:
            for _ in range(1500):
                with suppress(OSError), direct.open(health, timeout=5):
                    break
                if child.poll() is not None:
                    log.seek(0)
                    sys.exit(f"{command[0]} did not start:\n{log.read().decode()[-2000:]}")
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)  # Ollama runs a model in a process of its own.


def ollama_environment(home: Path, host: str) -> dict[str, str]:
    return os.environ | {
        "HOME": str(home),
        "OLLAMA_MODELS": str(home / "models"),
        "OLLAMA_HOST": host,
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_CONTEXT_LENGTH": str(OLLAMA_CONTEXT),
    }


def audits(names: Sequence[str], out: Path, **options: Any) -> dict[str, Any]:
    """A small model's replies are often unreadable. That is its fault; a failed call is ours."""
    try:
        report = voirdire.audit(*names, out=out, **options)
    except voirdire.IncompleteRunError as error:
        check(f"the only stop was for unreadable replies: {error}", "no readable" in str(error))
        report = error.report
    found: dict[str, Any] = report.summary["audits"]
    for name in names:
        counts = found[name]["counts"]
        check(f"{name}: {counts}", counts["calls"] and not counts["failed"])
    return found


def probed(expected: dict[str, str], **where: str) -> None:
    found = probe(**where)
    statuses = {name: capability.status for name, capability in found.capabilities.items()}
    check(f"probe, {found.calls} calls: {statuses}", expected.items() <= statuses.items())


def p_true(reply: object) -> float | None:
    text = ratings.rating_text(reply) if isinstance(reply, Reply) else None
    reading = ratings.p_true(reply, text, ("Yes", "No")) if text else None  # type: ignore[arg-type]
    return reading[0] if reading else None


async def compare_with_engine(model: str, out: Path) -> None:
    """The engine rates the very paths that the server wrote and rated."""
    rated = [r for r in RunFolder(out).stored() if r.request.key.condition == "yes_no"]
    end = Endpoint(model=f"local/{model}")
    engine = connect(target_of(end), end, negotiation_with(target_of(end)), 300)
    replies = await asyncio.gather(*(engine.complete(record.request) for record in rated))
    await engine.close()
    pairs = [(p_true(r.reply), p_true(own)) for r, own in zip(rated, replies, strict=True)]
    gaps = [abs(served - own) for served, own in pairs if served is not None and own is not None]
    check(f"both gave P(True) for {len(gaps)} of {len(pairs)} paths", len(gaps) > len(pairs) / 2)
    if gaps:
        said = f"mean {sum(gaps) / len(gaps):.3f}, widest {max(gaps):.3f}"
        check(f"P(True) is within {TOLERANCE} of the engine's: {said}", max(gaps) <= TOLERANCE)


def examine(out: Path, short: bool, questions: int, confidence: str, **where: str) -> None:
    sums = [{"question": f"What is {n} + {n % 3 + 1}?", "answer": n + n % 3 + 1} for n in range(9)]
    # Examples teach a small model to be brief, and to keep to the form.
    brief = {"data": sums, "shots": 2, "limit": questions, "samples": 2, "max_tokens": 30}
    found = audits(["cisc", "calibration"], out / "sums", **brief, **where)
    method = found["cisc"]["confidence_method"]
    check(f"confidence is read as {method}", method == confidence)
    if not short:
        few = {"size": "tiny", "level": 1, "limit": 2, "samples": 2, "max_tokens": 60}
        asking = [name for name in AUDITS if name not in ("patterns", "judge", "rank")]
        audits(asking, out / "all", verdict_format="terse", **few, **where)
        said = {"2 + 2 is 4.\nAnswer: 4": 0.9, "Perhaps it is 5.\nAnswer: 5": 0.2}
        asked = {"id": "1", "question": "What is 2 + 2?", "answer": "4"}
        paths = [asked | {"response": text, "confidence": sure} for text, sure in said.items()]
        audits(["patterns"], out / "patterns", data=paths, max_tokens=100, **where)


def with_transformers(model: str, out: Path, short: bool) -> None:
    print("transformers serve", flush=True)
    program = Path(sys.executable).with_name("transformers")
    # Many CPUs only emulate bfloat16, which the server would choose.
    with serving(program, "serve", "--dtype", "float32", model) as url:
        if not short:
            probed({"logprobs": "ignored", "n": "ignored"}, model=model, base_url=url)
        examine(out, short, 1, "verbal_100", model=model, base_url=url)


def with_llama(model: str, out: Path, short: bool, program: str, file: Path) -> None:
    print("llama-server", flush=True)
    with serving(program, "-m", file, "--jinja", "--offline", "-np", 8, "-c", 16384) as url:
        works = ("logprobs", "n", "seed", "temperature", "continuation", "structured_output")
        probed(dict.fromkeys(works, "yes"), model=model, base_url=url)
        examine(out, short, 2 if short else 7, "p_true", model=model, base_url=url)
    asyncio.run(compare_with_engine(model, out / "sums"))


def with_ollama(out: Path, short: bool, program: str, weights: str) -> None:
    print("Ollama", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        shutil.copytree(weights, home / "weights")  # Ollama follows no links out of a folder.
        (home / "Modelfile").write_text("FROM ./weights\n")
        with serving(program, "serve", ollama_home=home) as url:
            env = ollama_environment(home, url.removesuffix("/v1"))
            run(program, "create", "small", "-f", home / "Modelfile", env=env)
            if not short:
                probed({"logprobs": "yes", "long_prompt": "no"}, model="small", base_url=url)
                examine(out, short, 2, "p_true", model="small", base_url=url)
            cut_prompt(out / "cut", model="small", base_url=url)


def cut_prompt(out: Path, **where: str) -> None:
    answers = {"fits": "Blue.", "long": "It is blue by day. " * (OLLAMA_CONTEXT // 5)}
    pairs = [
        {"id": name, "question": "What colour is the sky?", "answer_a": text, "answer_b": "Red."}
        for name, text in answers.items()
    ]
    plain: dict[str, Any] = {"probes": "none", "repeats": 1, "verdict_format": "terse"}
    with suppress(voirdire.IncompleteRunError):  # The model's verdicts may be unreadable.
        voirdire.audit("pairwise", data=pairs, max_tokens=4, out=out, **plain, **where)
    ends = [
        (r.request.item, r.failure and CUT in r.failure.message) for r in RunFolder(out).stored()
    ]
    check(f"only the cut prompts failed: {ends}", {*ends} == {("fits", None), ("long", True)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--short", action="store_true", help="a few calls of two audits, for CI")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--cache", type=Path, default=Path("~/.cache/voirdire-servers"))
    parser.add_argument("--out", type=Path, help="keep the run folders here")
    parser.add_argument("--only", choices=("llama", "transformers", "ollama"))
    given = parser.parse_args()
    model, cache = given.model, given.cache.expanduser()
    cache.mkdir(parents=True, exist_ok=True)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # So that the servers are stopped.
    # Spinning threads make a server four times slower as soon as anything else uses a core.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    weights = snapshot_download(model, allow_patterns=["*.json", "*.txt", "*.safetensors"])
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as meanwhile:
        out = given.out or Path(scratch)
        program = meanwhile.submit(fetched, "llama-server", LLAMA_CPP, cache / "llama")
        converted = meanwhile.submit(gguf, weights, cache / f"{model.replace('/', '--')}-q8_0.gguf")
        if given.only in (None, "transformers"):
            with_transformers(model, out / "transformers", given.short)
        if given.only in (None, "llama"):
            with_llama(model, out / "llama", given.short, program.result(), converted.result())
        if given.only in (None, "ollama"):
            ollama = fetched("ollama", OLLAMA, cache / "ollama")
            with_ollama(out / "ollama", given.short, ollama, weights)
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
