"""The server, asked directly."""

import asyncio
import contextlib
import dataclasses
import gzip
import http.client
import io
import os
import re
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import httpx
import polars as pl
import pytest
from starlette.exceptions import HTTPException

from rocwise.render.progress import report_to, track
from rocwise.web import app, server
from rocwise.web.forms import FORMS, form_of
from rocwise.web.store import Store
from rocwise.web.workers import Workers

ROWS = b"ill,crp\n1,5\n1,4\n1,2\n0,3\n0,1\n0,0\n,9\n"
STUDY = {"truth": "ill", "scores": ["crp"]}
INTERVAL = {"auc": "0.8", "n_positive": "50", "n_negative": "50"}


def upload(client, content=ROWS, name="rows.csv"):
    return client.post("/api/files", params={"name": name}, content=content).json()["token"]


# The command, beside work that never ends.
BUSY_SERVER = """
import runpy, threading
threading.Thread(target=threading.Event().wait).start()
runpy.run_module("rocwise", run_name="__main__")
"""


def test_the_command_serves_the_page_quietly_and_stops_at_once():
    command = [sys.executable, "-c", BUSY_SERVER, "serve", "--port", "0", "--no-browser"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            address = process.stdout.readline().split()[-1]
            assert re.fullmatch(r"http://127\.0\.0\.1:\d+/", address)
            # A tab is closed half way through an upload.
            with socket.create_connection(("127.0.0.1", httpx.URL(address).port)) as tab:
                tab.sendall(b"POST /api/files HTTP/1.1\r\nHost: localhost\r\n")
                tab.sendall(b"Content-Length: 99\r\n\r\nill,crp")
            assert "<title>rocwise" in httpx.get(address, trust_env=False, timeout=60).text
            process.send_signal(signal.SIGTERM if sys.platform == "win32" else signal.SIGINT)
            assert "Traceback" not in process.communicate(timeout=30)[1]
        finally:
            process.kill()


def test_a_busy_port_is_refused_if_asked_for_and_avoided_if_not(cli, monkeypatch):
    with server.listen(0) as taken:
        host, port = taken.getsockname()
        assert host == "127.0.0.1"
        run = cli("serve", "--port", port, "--no-browser")
        assert run.status == 2
        assert f"Port {port} is in use" in run.err
        monkeypatch.setattr(server, "USUAL_PORT", port)
        with server.listen(None) as other:
            assert other.getsockname()[1] != port


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.org"},
        {"Host": "127.0.0.1.example.org"},
        {"Origin": "https://example.org"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_a_request_from_another_site_is_refused(client, headers):
    assert client.post("/api/run/interval", json=INTERVAL).status_code == 200
    assert client.post("/api/run/interval", json=INTERVAL, headers=headers).status_code == 403


def test_a_shared_link_opens_the_page_under_a_strict_policy(client):
    answer = client.get("/", headers={"Sec-Fetch-Site": "cross-site"})
    assert answer.status_code == 200
    policy = answer.headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'")
    assert "unsafe" not in policy
    assert answer.headers["Cache-Control"] == "no-store"


def test_an_upload_past_the_limit_is_refused_before_it_is_sent(address):
    connection = http.client.HTTPConnection(address.removeprefix("http://"), timeout=30)
    connection.request("POST", "/api/files", headers={"Content-Length": app.LARGEST_UPLOAD + 1})
    answer = connection.getresponse()
    assert answer.status == 413
    assert "at most 200 MB" in answer.read().decode()
    connection.close()


def test_an_upload_of_unstated_length_is_refused(client):
    assert client.post("/api/files", content=iter([ROWS])).status_code == 411


def test_no_request_opens_a_path(client, tmp_path):
    path = tmp_path / "private.csv"
    path.write_bytes(ROWS.replace(b"crp", b"secret"))
    file = upload(client, name=str(path))
    assert client.post("/api/columns", json={"file": file}).json()["columns"][1]["name"] == "crp"
    fit = {"file": file, "truth": "ill", "predictors": ["crp"], "models": ["logistic"]}
    for address, entries, status in [
        ("/api/columns", {"file": str(path)}, 410),
        ("/api/run/analyze", {"file": file, "data": str(path), **STUDY}, 422),
        ("/api/run/fit", {**fit, "test": {"file": str(path)}}, 410),
        ("/api/run/fit", {**fit, "test": str(path)}, 422),
        ("/api/run/plan-width", {"auc": "0.7", "pilot": str(path)}, 422),
    ]:
        assert client.post(address, json=entries).status_code == status
    assert client.get("/examples/private.csv").status_code == 404
    assert client.get("/static/..%2Fapp.py").status_code == 404


@pytest.mark.parametrize(
    "body", [b"", b"[]", b"\xff", b"[" * 5000, b'{"auc": [1]}', b'{"auc": "1e999"}'], ids=range(6)
)
def test_a_malformed_form_gets_a_message(client, body):
    answer = client.post("/api/run/interval", content=body)
    assert answer.status_code in (400, 422)
    assert answer.json()["error"]


def test_incomplete_rows_are_dropped_and_every_download_works(client):
    answer = client.post("/api/run/analyze", json={"file": upload(client), **STUDY}).json()
    reports = dict(answer["reports"])
    (curve,) = client.get(reports["JSON"]).json()["curves"]
    assert (curve["n_dropped"], curve["auc"]["value"]) == (1, pytest.approx(8 / 9))
    estimates = client.get(reports.pop("CSV")).text.splitlines()
    assert estimates[1].startswith("auc,")
    assert ",0.88888" in estimates[1]
    starts = {
        "zip": b"PK",
        "docx": b"PK",
        "xlsx": b"PK",
        "html": b"<!do",
        "json": b"{",
        "csv": b"cutoff,tp",
    }
    starts |= {"png": b"\x89PNG", "tiff": b"II*", "svg": b"<?xml", "pdf": b"%PDF"}
    links = [*reports.values(), *re.findall(r'href="([^"]+/0\.\w+)"', answer["html"])]
    assert len(links) == len(starts)
    for link in links:
        assert client.get(link).content.startswith(starts[link.rpartition(".")[2]])


@pytest.mark.parametrize("name", [name for name, form in FORMS.items() if not form.analysis.rows])
def test_each_calculator_works_with_the_entries_it_starts_with(client, name):
    entries = {field.name: field.start for field in FORMS[name].fields}
    answer = client.post(f"/api/run/{name}", json=entries)
    assert answer.status_code == 200, answer.text
    assert "<pre" in answer.json()["html"]


def test_long_work_blocks_no_other_and_ends_with_its_process():
    async def check():
        workers = Workers()
        workers.prepare()
        process = await workers.run(os.getpid, print)
        endless = asyncio.create_task(workers.run(partial(time.sleep, 600), print))
        await asyncio.sleep(0)
        assert await workers.run(os.getpid, print) not in (process, os.getpid())
        endless.cancel()
        await asyncio.wait([endless])
        with pytest.raises(ProcessLookupError):
            os.kill(process, 0)
        with pytest.raises(HTTPException, match="ended early"):
            await workers.run(partial(os._exit, 1), print)
        with pytest.raises(RuntimeError, match="ZeroDivisionError"):
            await workers.run(partial(divmod, 1, 0), print)
        assert await workers.run(partial(print, "a library's chatter", flush=True), print) is None
        workers.close()

    with ThreadPoolExecutor() as pool:  # This thread may have the browser's event loop.
        pool.submit(asyncio.run, check()).result()


def test_work_within_a_step_fills_only_its_part_of_the_whole():
    shares = []
    with report_to(lambda *share: shares.append(share)):
        for _ in track(range(2), 2, "outer"):
            list(track(range(2), 2, "inner"))
    assert list(dict.fromkeys(shares)) == [("outer", step / 4) for step in range(5)]


def test_stalled_uploads_do_not_block_another(client):
    with contextlib.ExitStack() as tabs:
        for _ in range(4):
            tab = tabs.enter_context(socket.create_connection(("127.0.0.1", client.base_url.port)))
            tab.sendall(b"POST /api/files HTTP/1.1\r\nHost: localhost\r\n")
            tab.sendall(b"Content-Length: 199000000\r\n\r\nill,crp")
        assert client.post("/api/files", content=ROWS, timeout=20).status_code == 200


def test_the_store_forgets_what_was_used_longest_ago():
    store = Store(25_000_000)
    for name in ("first", "second"):
        store.put(name, name, 10_000_000)
    store.get("first", str)
    store.put("third", "third", 10_000_000)
    assert store.get("first", str) == "first"
    with pytest.raises(HTTPException, match="no longer holds"):
        store.get("second", str)


def test_a_model_is_judged_on_an_uploaded_test_table(client):
    train = b"ill,crp\n" + b"".join(b"%d,%d\n" % (i % 2, i % 7 + i % 2 * 3) for i in range(60))
    entries = {"truth": "ill", "predictors": ["crp"], "models": ["logistic"]}
    entries |= {"file": upload(client, train, "train.csv"), "test": {"file": upload(client)}}
    answer = client.post("/api/run/fit", json=entries).json()
    fitted = client.get(dict(answer["reports"])["JSON"]).json()["models"]["logistic"]
    assert fitted["auc"]["value"] == pytest.approx(8 / 9)


def test_a_fault_gets_a_message_under_the_policy_and_the_next_request_works(client, monkeypatch):
    # The worker knows no such form.
    monkeypatch.setitem(
        FORMS, "broken", form_of(dataclasses.replace(FORMS["interval"].analysis, command="broken"))
    )
    answer = client.post("/api/run/broken", json=INTERVAL)
    assert answer.status_code == 500
    assert "rocwise failed" in answer.json()["error"]
    assert answer.headers["Content-Security-Policy"].startswith("default-src 'none'")
    assert client.post("/api/run/interval", json=INTERVAL).status_code == 200


def test_the_token_of_a_file_is_not_that_of_a_result(client):
    assert client.get(f"/results/{upload(client)}/report.json").status_code == 410


def test_a_result_is_charged_for_what_it_holds_not_for_its_file(client, services):
    rows, content = pl.int_range(10**6, eager=True), io.BytesIO()
    table = pl.DataFrame({"ill": rows % 2, "crp": rows})
    table.write_csv(content)
    packed = gzip.compress(content.getvalue(), 1)
    entries = {"file": upload(client, packed, "rows.csv.gz"), **STUDY}
    token = client.post("/api/run/analyze", json=entries).json()["token"]
    before = services.store.size
    client.delete(f"/api/held/{token}")
    # A million distinct scores take eight bytes each.
    assert before - services.store.size >= 8_000_000 > 2 * len(packed)
    assert client.get(f"/results/{token}").status_code == 410


def test_a_message_calls_an_option_by_its_label_and_leaves_column_names_alone(client):
    file = upload(client, b"ill,score_order\n1,high\n1,low\n0,low\n0,high\n")
    entries = {"file": file, "truth": "ill", "scores": ["score_order"]}
    answer = client.post("/api/run/analyze", json=entries).json()
    assert answer["field"] == "score_order"
    assert "'score_order'" in answer["error"]
    assert '"Order of the categories"' in answer["error"]
