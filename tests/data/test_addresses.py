"""Files at an address, served on loopback."""

import io
import json
import os
import shutil
import ssl
import subprocess
import sys
import threading
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import voirdire
from voirdire.data.addresses import addressed
from voirdire.errors import InputError

ROWS = pd.DataFrame({"question": [f"What is {n} + 1?" for n in range(6)], "answer": range(1, 7)})
RATED = pd.DataFrame({"confidence": [0.9, 0.6, 0.7, 0.8], "correct": [1, 0, 1, 1]})
SECRET = "hunter2hunter2"
COMMIT = "0123456789abcdef" * 2 + "01234567"


def parquet(frame):
    frame.to_parquet(file := io.BytesIO())
    return file.getvalue()


FILES = {
    "/sums.csv": ROWS.to_csv(index=False).encode(),
    "/sums.parquet": parquet(ROWS),
    "/locked/sums.csv": ROWS.to_csv(index=False).encode(),
    "/rated.jsonl": RATED.to_json(orient="records", lines=True).encode(),
    "/page.csv": b"<!DOCTYPE html><html></html>",
    "/broken.parquet": b"no Parquet",
    "/api/datasets/ann/sums": json.dumps({"id": "ann/sums", "sha": COMMIT}).encode(),
    "/datasets/ann/sums/resolve/main/test.parquet": parquet(ROWS),
}
LISTED = [{"type": "file", "path": "test.parquet", "size": len(parquet(ROWS)), "oid": COMMIT}]
FILES |= {
    f"/api/datasets/ann/sums/{call}/main": json.dumps(LISTED).encode()
    for call in ("tree", "paths-info")
}


class Files(BaseHTTPRequestHandler):
    def do_HEAD(self):
        body = FILES.get(self.path.partition("?")[0])
        login = "Basic " + b64encode(f"ann:{SECRET}".encode()).decode()
        refused = "locked" in self.path and self.headers["Authorization"] != login
        self.send_response(401 if refused else 200 if body else 404)
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        return body or b""

    def do_GET(self):
        self.rfile.read(int(self.headers["Content-Length"] or 0))
        self.wfile.write(self.do_HEAD())

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def host():
    with ThreadingHTTPServer(("127.0.0.1", 0), Files) as files:
        threading.Thread(target=files.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{files.server_port}"
        files.shutdown()


def written(folder):
    return b"".join(path.read_bytes() for path in Path(folder).rglob("*") if path.is_file())


@pytest.mark.parametrize(
    "address",
    [
        "http://{host}/sums.csv?token={secret}",
        "http://{host}/sums.parquet",
        "http://ann:{secret}@{host}/locked/sums.csv",
    ],
)
def test_data_is_read_from_an_address_and_its_secret_is_not_kept(server, audit, host, address):
    server.model = lambda call: "Answer: 1" if len(call.turns) == 1 else "80"
    data = address.format(host=host, secret=SECRET)
    for _ in range(2):
        found = audit("calibration", data=data, samples=1, confidence="verbal_100", out="run")
        assert found["metrics"]["accuracy"]["value"] == pytest.approx(1 / 6)
        assert len(server.calls) == 12
    assert SECRET.encode() not in written("run")
    assert f"http://{host}/" in Path("run/report.md").read_text()


def test_an_analysis_keeps_its_copy_and_names_the_address(host):
    address = f"http://{host}/rated.jsonl?token={SECRET}"
    first = voirdire.analyze("calibration", address, out="run")
    assert first.outcome.manifest.files == [f"http://{host}/rated.jsonl?hidden"]
    assert voirdire.report("run").summary["audits"] == first.summary["audits"]
    assert SECRET.encode() not in written("run")
    with pytest.raises(InputError, match="named twice"):
        voirdire.analyze("calibration", address, address)


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("none.csv", "404"),
        ("locked/sums.csv", "401"),
        ("page.csv", "a web page"),
        ("broken.parquet", "not readable Parquet"),
    ],
)
def test_a_failure_names_the_address_and_the_cause(server, cli, host, path, cause):
    address = f"http://{host}/{path}?token={SECRET}"
    done = cli("audit", "--data", address, "--model", "m", "--base-url", server.url)
    assert done.exit_code == 2
    assert cause in done.stderr
    assert f"http://{host}/{path}" in done.stderr
    assert SECRET not in done.output


def test_another_protocol_is_refused(host):
    with pytest.raises(InputError, match="must be `https://` or `hf://`"):
        voirdire.analyze("calibration", f"ftp://{host}/rated.jsonl")


def test_a_file_is_read_from_the_hub(server, host):
    # The Hub's client reads its endpoint when it is imported.
    env = {k: v for k, v in os.environ.items() if not k.startswith("HF_")}
    env |= {"HF_ENDPOINT": f"http://{host}", "HF_HOME": "hub", "HF_HUB_DISABLE_TELEMETRY": "1"}
    words = [sys.executable, "-m", "voirdire", "audit", "calibration", "--dry-run"]
    words += ["--model", "m", "--base-url", server.url, "--data"]
    address = "hf://datasets/ann/sums/test.parquet"
    done = subprocess.run([*words, address], env=env, capture_output=True, text=True)
    assert "6 questions from test.parquet" in done.stdout, done.stderr


@given(st.text("/?#@:%é ", max_size=4), st.sampled_from(["", ":8080"]))
def test_no_password_or_key_shows(signs, port):
    key = "k3y" * 8
    full = f"https://ann:{SECRET}{signs}{SECRET}@host{port}/s/{key}/a.csv?sig={SECRET}"
    assert str(addressed(full)) == f"https://host{port}/s/hidden/a.csv?hidden"
    assert SECRET not in repr(addressed(full))


@pytest.mark.skipif(not shutil.which("openssl"), reason="It makes the certificate.")
def test_an_untrusted_certificate_is_named_with_its_remedy():
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key.pem -out cert.pem"
    subprocess.run(make.split(), check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("cert.pem", "key.pem")
    with ThreadingHTTPServer(("127.0.0.1", 0), Files) as files:
        files.socket = context.wrap_socket(files.socket, server_side=True)
        threading.Thread(target=files.serve_forever, args=(0.01,), daemon=True).start()
        try:
            with pytest.raises(InputError, match=r"not trusted.*SSL_CERT_FILE"):
                voirdire.analyze("calibration", f"https://127.0.0.1:{files.server_port}/a.csv")
        finally:
            files.shutdown()
