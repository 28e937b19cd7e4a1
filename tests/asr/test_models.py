import gc
import json
import os
import shutil
import subprocess
import sys
import threading
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import safetensors.numpy

from speechplag.asr import AsrSettings, Recognizer, backend, runtime
from speechplag.asr.checkpoint import download
from speechplag.asr.cpu import conversion
from speechplag.asr.runtime import best_arithmetic
from speechplag.errors import InputError, ModelError
from speechplag.io.cache import built_once


def python(code, **environment):
    variables = os.environ | {name: str(value) for name, value in environment.items()}
    return subprocess.run(
        [sys.executable, "-c", code], env=variables, capture_output=True, text=True, check=False
    )


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(download("tiny.en"), tmp_path / "model")


def test_signatures_follow_weights_and_engine_but_not_place(folder, tmp_path):
    before = AsrSettings(str(folder)).signature
    moved = folder.rename(tmp_path / "moved")
    assert AsrSettings(str(moved)).signature == before
    with (moved / "model.safetensors").open("r+b") as file:
        file.seek(20_000_000)
        file.write(bytes(600_000))
    others = [AsrSettings(str(moved)), AsrSettings(), AsrSettings("tiny.en"), AsrSettings(engine="whisper")]
    assert len({before, *(settings.signature for settings in others)}) == 5


def test_bad_settings_get_a_clear_message(tmp_path):
    with pytest.raises(InputError, match="unknown engine"):
        AsrSettings(engine="slow")
    with pytest.raises(ModelError, match="neither a folder nor one of"):
        Recognizer(AsrSettings("basic"))
    with pytest.raises(ModelError, match=r"needs config\.json"):
        Recognizer(AsrSettings(str(tmp_path)))
    with pytest.raises(ModelError, match="use --device cpu"):
        Recognizer(AsrSettings(device="cuda:99"))


def test_a_cut_model_file_is_refused(folder):
    os.truncate(folder / "model.safetensors", 1_000_000)
    with pytest.raises(ModelError, match="does not hold a whole Whisper model"):
        Recognizer(AsrSettings(str(folder)))


def test_an_interrupted_or_damaged_conversion_heals(folder, tmp_path, monkeypatch, hear, answers):
    samples = answers[0][1][:160_000]
    (expected,) = hear(samples)
    monkeypatch.setenv("SPEECHPLAG_CACHE", str(tmp_path / "cache"))
    settings = AsrSettings(str(folder), device="cpu")

    def interrupt(weights):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(conversion, "decoder_graphs", interrupt)
        Recognizer(settings)
    Recognizer(settings)
    (part,) = (tmp_path / "cache").rglob("folder-*/decoder3.bin")
    part.write_bytes(bytes(part.stat().st_size))
    assert next(Recognizer(settings).recognize([("a", samples)]))[1].words == expected.words


def test_a_graph_is_compiled_once_and_again_if_its_copy_is_damaged(tmp_path, monkeypatch):
    def save(folder):
        x = runtime.ops.parameter([-1, 64], np.float32)
        ov.save_model(
            ov.Model([runtime.ops.matmul(x, matrix, False, False)], [x]), folder / "graph.xml", False
        )

    def product():
        graph = runtime.Graph(tmp_path / "model" / "graph.xml", threads=2, precision="f32")
        gc.collect()
        return graph(np.eye(64, dtype=np.float32))[0].copy()

    ov, matrix = runtime.ov, np.random.default_rng(0).random((64, 4096), np.float32)
    built_once(tmp_path / "model", save)
    compiled, compile_graph = [], runtime._compile
    monkeypatch.setattr(runtime, "_compile", lambda *given: compiled.append(1) or compile_graph(*given))
    assert np.array_equal(product(), matrix) and np.array_equal(product(), matrix) and len(compiled) == 1
    (blob,) = tmp_path.rglob("*.blob")
    with blob.open("r+b") as file:
        file.seek(500_000)
        file.write(bytes(4096))
    assert np.array_equal(product(), matrix) and len(compiled) == 2


@pytest.fixture
def hub():
    """A model hub on loopback, with small files. Yields its address, the files, and the requests' agents."""
    weights = safetensors.numpy.save({"w": np.ones(1000, np.float32)})
    files, agents = {"config.json": b"{}", "generation_config.json": b"{}", "model.safetensors": weights}, []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            agents.append(self.headers["User-Agent"])
            body = files.get(self.path.rpartition("/")[2], b"")
            self.send_response(200 if body else 404)
            self.send_header("X-Repo-Commit", "0" * 40)
            self.send_header("ETag", sha256(body).hexdigest())
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", files, agents
        server.shutdown()


def test_a_cut_download_heals_and_a_whole_one_asks_for_nothing(hub, tmp_path):
    address, files, agents = hub

    def fetch():
        code = "from speechplag.asr.checkpoint import download; download('base.en')"
        for_ever = {"HF_HUB_ETAG_TIMEOUT": 10**9, "HF_HUB_DOWNLOAD_TIMEOUT": 10**9}
        done = python(code, HF_ENDPOINT=address, HF_HUB_CACHE=tmp_path, HF_HUB_OFFLINE=0, **for_ever)
        assert done.returncode == 0, done.stderr

    fetch()
    (weights,) = tmp_path.glob("*base.en/snapshots/*/model.safetensors")
    os.truncate(weights.resolve(), 500)
    fetch()
    assert weights.read_bytes() == files["model.safetensors"]
    assert not any("torch" in agent for agent in agents), (
        "the library describes the machine unless told not to"
    )
    agents.clear()
    fetch()
    assert not agents


def test_offline_without_a_model_the_message_says_how_to_supply_it(tmp_path):
    code = "from speechplag.asr import Recognizer; Recognizer()"
    done = python(code, HF_HUB_OFFLINE=1, HF_HUB_CACHE=tmp_path / "hub", SPEECHPLAG_CACHE=tmp_path / "cache")
    message = done.stderr.splitlines()[-1]
    assert "ModelError" in message and "hf download openai/whisper-base.en" in message


def test_a_missing_language_model_stops_the_start_and_not_the_run(folder, tmp_path):
    code = f"from speechplag.asr import *; Recognizer(AsrSettings({str(folder)!r}, 'whisper'))"
    done = python(code, HF_HUB_OFFLINE=1, HF_HUB_CACHE=tmp_path / "hub", SPEECHPLAG_CACHE=tmp_path / "cache")
    assert "hf download openai/whisper-tiny config.json" in done.stderr.splitlines()[-1]


def test_a_gpu_that_is_counted_but_cannot_compute_is_not_used(monkeypatch):
    import torch

    if torch.cuda.is_available():
        pytest.skip("needs a machine whose GPU does not work")
    monkeypatch.setattr(backend, "_has_cuda_driver", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    assert backend.choose_device("auto") == "cpu"
    with pytest.raises(ModelError, match="use --device cpu"):
        backend.choose_device("cuda")


def test_a_cached_model_needs_no_network_no_torch_and_no_telemetry(recognizer, answers, tmp_path):
    code = f"""
import json, sys
sockets = []
def refuse(event, details):
    if event in ("socket.connect", "socket.getaddrinfo"):
        sockets.append(event)
        raise OSError("offline")
sys.addaudithook(refuse)
from speechplag.asr import AsrSettings
from speechplag.asr import Recognizer
from speechplag.audio import load_audio
samples = load_audio({str(answers[0][0])!r})[:160_000]
(_, heard), = Recognizer(AsrSettings("tiny.en", device="cpu")).recognize([(0, samples)])
unwanted = {{"torch", "whisper", "openvino_telemetry"}} & set(sys.modules)
print(json.dumps([len(heard.words), sockets, list(unwanted)]))
"""
    done = python(code, HF_HUB_CACHE=tmp_path, CI="false", OPENVINO_TELEMETRY_OPTOUT=0)
    words, sockets, modules = json.loads(done.stdout)
    assert words > 15
    assert sockets == modules == []


def test_a_processor_with_only_avx2_hears_the_same(hear, answers, error_rate):
    if best_arithmetic().floats == "f32":
        pytest.skip("on this processor, every other test takes that path")
    code = f"""
from speechplag.asr import AsrSettings
from speechplag.asr import Recognizer
from speechplag.asr.runtime import best_arithmetic
from speechplag.audio import load_audio
assert best_arithmetic().floats == "f32"
samples = load_audio({str(answers[0][0])!r})
print(next(Recognizer(AsrSettings("tiny.en", device="cpu")).recognize([(0, samples)]))[1].text)
"""
    done = python(code, OV_CPU_MAX_ISA="AVX2", ONEDNN_MAX_CPU_ISA="AVX2")
    assert done.returncode == 0, done.stderr
    assert error_rate(hear(answers[0][1])[0].text, done.stdout) < 0.04
