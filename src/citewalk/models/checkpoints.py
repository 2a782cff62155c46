"""Fetches a checkpoint once and keeps it ready to run, so that later loads need no network."""

import hashlib
import json
import logging
import os
import re
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from filelock import FileLock
from numpy.typing import ArrayLike, NDArray

from citewalk.core.errors import CitewalkError

if TYPE_CHECKING:
    from citewalk.models.graph import Head

# Both libraries report usage unless told otherwise before they load.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_GRAPH_VERSION = 1
_LARGE = {"replies": "Flan-T5", "claim": "DeBERTa-v3"}
_PROBE_QUERY = "how does sleep affect memory"
_PROBES = (
    "Sleep deprivation impairs the consolidation of memories in healthy adults.",
    "We prove a lower bound on the sample complexity of learning halfspaces with noise.",
    "A survey of 1,204 nurses links night shifts to lapses of attention.",
    "Copper nanowires were grown on graphene at 450 K.",
)
_MAX_INT8_ERROR = 0.25

Network = Callable[[Mapping[str, ArrayLike]], NDArray[np.float32]]

_log = logging.getLogger(__name__)
_under_way: dict[Path, str] = {}


def fingerprint(name: str) -> str:
    """A file name that changes when the model does."""
    weights = Path(name).expanduser() / "model.safetensors"
    version = (
        f"{weights.stat().st_size}-{weights.stat().st_mtime_ns}" if weights.is_file() else name
    )
    slug = re.sub(r"[^\w.-]", "-", Path(name).name)[:60]
    return f"{slug}-{hashlib.sha256(version.encode()).hexdigest()[:8]}"


def prepared_folder(name: str, head: "Head", models_dir: Path) -> Path:
    return models_dir / f"{fingerprint(name)}-{head}-v{_GRAPH_VERSION}"


def prepare(name: str, head: "Head", models_dir: Path) -> Path:
    """The folder with `model.onnx`, `tokenizer.json` and `config.json`, built on first use."""
    folder = prepared_folder(name, head, models_dir)
    if (folder / "model.onnx").exists():
        return folder

    def tell(step: str = f"Preparing the model {name}. This is needed only once.") -> None:
        _under_way[folder] = step

    try:
        tell()
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "lock"):
            if not (folder / "model.onnx").exists():
                checkpoint = fetch(name, tell)
                tell()
                _build(name, checkpoint, head, folder)
    finally:
        _under_way.pop(folder, None)
    return folder


def preparations() -> list[str]:
    """A sentence on each model that this process is waiting for."""
    return list(_under_way.values())


def load_network(graph: Path | bytes) -> Network:
    """A single-threaded network. One call per core beats threads inside one call."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    # The higher levels would put back the fused operators that the graph avoids.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    def run(inputs: Mapping[str, ArrayLike]) -> NDArray[np.float32]:
        arrays = {name: np.asarray(value, np.int32) for name, value in inputs.items()}
        return np.asarray(session.run(None, arrays)[0], np.float32)

    return run


def fetch(name: str, tell: Callable[[str], None] = lambda _: None) -> Path:
    folder = Path(name).expanduser()
    if folder.is_dir():
        if missing := [file for file in _FILES if not (folder / file).is_file()]:
            raise CitewalkError(f"The model folder {folder} lacks {', '.join(missing)}.")
        return folder
    import httpx2
    import huggingface_hub as hub

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # one line per failure, not ten
    try:
        cached = [hub.try_to_load_from_cache(name, file) for file in _FILES]
        if all(isinstance(path, str) for path in cached):
            return Path(str(cached[0])).parent
        # A download retries for half a minute; this gives up at once where there is no network.
        url = hub.hf_hub_url(name, _FILES[-1])
        size = hub.get_hf_file_metadata(url, timeout=hub.constants.HF_HUB_ETAG_TIMEOUT).size or 0
        step = f"Downloading the model {name} ({size / 1e6:,.0f} MB). This is needed only once."
        _log.warning(step)
        tell(step)
        paths = [hub.hf_hub_download(name, file) for file in _FILES]
    except (httpx2.TransportError, hub.errors.OfflineModeIsEnabled) as error:
        raise CitewalkError(
            f"No network: can't download the model {name}. Even --library and --demo need it "
            "once: connect, or copy the models folder from a connected machine."
        ) from error
    except (httpx2.HTTPError, OSError, ValueError) as error:
        raise CitewalkError(
            f"Can't download the model {name} from the Hugging Face hub "
            f"({type(error).__name__}). Check that it is a hub name or a folder, and try again."
        ) from error
    return Path(paths[0]).parent


def _build(name: str, checkpoint: Path, head: "Head", folder: Path) -> None:
    from safetensors import SafetensorError

    try:
        config = json.loads((checkpoint / "config.json").read_text(encoding="utf-8"))
        graph = (_large if head in _LARGE else _bert)(config, checkpoint, head)
    except (KeyError, ValueError, TypeError, SafetensorError) as error:
        family = _LARGE.get(head, "BERT")
        raise CitewalkError(
            f"{name} is not a {family} checkpoint of the kind needed here ({error}). "
            "Choose another."
        ) from error
    for file in ("config.json", "tokenizer.json"):
        shutil.copyfile(checkpoint / file, folder / file)
    partial = folder / "model.partial"
    partial.write_bytes(graph)
    partial.replace(folder / "model.onnx")


def _bert(config: dict[str, Any], checkpoint: Path, head: "Head") -> bytes:
    from safetensors.numpy import load_file

    from citewalk.models.graph import build_graph

    weights = load_file(checkpoint / "model.safetensors")
    exact, small = (build_graph(config, weights, head, kind) for kind in ("fp32", "int8"))
    return small if _agree(exact, small, load_tokenizer(checkpoint)) else exact


def _large(config: dict[str, Any], checkpoint: Path, head: "Head") -> bytes:
    """One tensor is read at a time. An fp32 twin would take gigabytes, so the tests compare it."""
    from safetensors import safe_open

    from citewalk.models.deberta_graph import build_deberta_graph
    from citewalk.models.t5_graph import build_t5_graph

    build = build_t5_graph if head == "replies" else build_deberta_graph
    with safe_open(checkpoint / "model.safetensors", "numpy") as weights:
        return build(config, weights.get_tensor)


def load_tokenizer(folder: Path) -> Any:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def _agree(exact: bytes, small: bytes, tokenizer: Any) -> bool:
    """Whether int8 tracks fp32 on this processor, relative to how much the probes differ."""
    probes = [tokenizer.encode(_PROBE_QUERY, text) for text in _PROBES]
    expected, actual = (
        np.concatenate([network({"ids": [p.ids], "types": [p.type_ids]}).ravel() for p in probes])
        for network in map(load_network, (exact, small))
    )
    return bool(np.sqrt(np.mean((expected - actual) ** 2)) <= _MAX_INT8_ERROR * expected.std())
