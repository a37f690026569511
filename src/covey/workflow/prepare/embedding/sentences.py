"""A sentence model in ONNX form, from Hugging Face or from a folder."""

import json
import sys
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from covey.errors import CoveyError
from covey.runtime.extras import require
from covey.runtime.gate import Floats
from covey.runtime.progress import announce
from covey.runtime.threads import map_threads

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

_MODULES = ("onnxruntime", "tokenizers", "huggingface_hub")
_GRAPHS = ("onnx/model.onnx", "model.onnx")
_TOKENIZER, _POOLING = "tokenizer.json", "1_Pooling/config.json"

# Sentence models are trained on no more than this. The rest of a text is not read.
_MOST_TOKENS, _MOST_CHARACTERS = 256, 4_000

# A batch of this many tokens stays in the processor's cache.
_BATCH_TOKENS = 1_024

# Progress is told, and Ctrl-C heard, after this many texts.
_STEP_TEXTS = 2_048


def has_text_extra() -> bool:
    return all(map(find_spec, _MODULES))


class SentenceModel:
    def __init__(self, folder: Path) -> None:
        import onnxruntime
        import tokenizers

        options = onnxruntime.SessionOptions()
        # Batches run side by side on covey's own threads, so their number changes no result.
        options.intra_op_num_threads = 1
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(
            str(_graph_in(folder)), options, providers=["CPUExecutionProvider"]
        )
        self._tokenizer = tokenizers.Tokenizer.from_file(folder / _TOKENIZER).compile()
        self._truncation = tokenizers.Truncation(_MOST_TOKENS)
        pooling = (
            json.loads((folder / _POOLING).read_bytes()) if (folder / _POOLING).exists() else {}
        )
        self._takes_first = bool(pooling.get("pooling_mode_cls_token"))
        # Unlike any text that it will meet, so it tells one model from another.
        self.signature = self.embed(["A covey of 12 partridges rose from the stubble."])[0]

    def embed(self, texts: list[str]) -> Floats:
        """A vector for each of one text or more."""
        parts = []
        for start in range(0, len(texts), _STEP_TEXTS):
            announce("Embedding the texts", start, len(texts))
            parts.append(self._embed(texts[start : start + _STEP_TEXTS]))
        return np.concatenate(parts)

    def _embed(self, texts: list[str]) -> Floats:
        encodings = self._tokenizer.encode_batch(
            [text[:_MOST_CHARACTERS] for text in texts], padding=None, truncation=self._truncation
        )
        lengths, batches = np.array([*map(len, encodings)]), []
        # Texts of one length go together, so that none is padded.
        for length in np.unique(lengths)[::-1]:
            rows = np.flatnonzero(lengths == length)
            batches += np.array_split(rows, -(-len(rows) * length // _BATCH_TOKENS))
        ids = [np.array([encodings[row].ids for row in rows], np.int64) for rows in batches]
        return np.concatenate(map_threads(self._run, ids))[np.argsort(np.concatenate(batches))]

    def _run(self, ids: Any) -> Floats:
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        inputs = {wanted.name: given[wanted.name] for wanted in self._session.get_inputs()}
        outputs = self._session.run(None, inputs)
        for wanted, output in zip(self._session.get_outputs(), outputs, strict=True):
            if wanted.name == "sentence_embedding":
                return output
        return outputs[0][:, 0] if self._takes_first else outputs[0].mean(axis=1)


@lru_cache(maxsize=1)
def sentence_model(name: str) -> SentenceModel:
    """The model in this folder, or else the one with this name."""
    for module in _MODULES:
        require("text", module, f'The sentence model "{name}"')
    folder = Path(name) if Path(name).is_dir() else _fetched(name)
    if not _is_whole(folder):
        raise CoveyError(
            f'"{name}" is not a sentence model in ONNX form, which has {_TOKENIZER} and '
            f'{" or ".join(_GRAPHS)}. Give text_model such a one, as "{DEFAULT_MODEL}" is.'
        )
    try:
        return SentenceModel(folder)
    except Exception as error:  # The runtime's errors have no common base.
        cause = str(error).partition("\n")[0][:200]
        raise CoveyError(
            f'The sentence model "{name}" cannot be run ({cause}). Fetch it again, or give '
            "text_model another."
        ) from error


def _fetched(name: str) -> Path:
    """Its folder in Hugging Face's cache. The network is used only if it is not there."""
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    try:
        known = try_to_load_from_cache(name, _TOKENIZER)
        if isinstance(known, str) and _is_whole(Path(known).parent):
            return Path(known).parent
        print(
            f'Downloading the sentence model "{name}" from Hugging Face. This is done once, and '
            "none of your data is sent.",
            file=sys.stderr,
        )
        wanted = [_TOKENIZER, _POOLING, *_GRAPHS, *(f"{graph}_data" for graph in _GRAPHS)]
        return Path(snapshot_download(name, allow_patterns=wanted))
    except Exception as error:  # Its HTTP client's errors come through unwrapped.
        cause = str(error).partition("\n")[0][:200]
        raise CoveyError(
            f'The sentence model "{name}" is not a folder, and could not be downloaded ({cause}). '
            'Check the name and the network, or set text_model to a folder or to "tfidf".'
        ) from error


def _graph_in(folder: Path) -> Path | None:
    return next((folder / name for name in _GRAPHS if (folder / name).is_file()), None)


def _is_whole(folder: Path) -> bool:
    return _graph_in(folder) is not None and (folder / _TOKENIZER).is_file()
