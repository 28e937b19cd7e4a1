"""Runs the converted model."""

import json
from copy import copy
from functools import cached_property

import numpy as np

from speechplag.asr.backend import MAX_TOKENS, Integers, even_slices
from speechplag.asr.checkpoint import POSITIONS, Floats, WhisperConfig
from speechplag.asr.cpu.attention import cross_attention, self_attention
from speechplag.asr.cpu.conversion import converted
from speechplag.asr.cpu.merging import merged_lengths
from speechplag.asr.cpu.padding import row_edges
from speechplag.asr.memory import release_pages, trim_heap
from speechplag.asr.runtime import Arithmetic, Graph, best_arithmetic

# Each step reads all the decoder's weights, and a batch shares that cost. Little is gained past this size.
_LARGEST_BATCH = 12
_BATCH_BYTES = 350_000_000


class CpuBackend:
    def __init__(self, model: str, threads: int, arithmetic: Arithmetic | None = None) -> None:
        arithmetic = arithmetic or best_arithmetic()
        folder = converted(model, arithmetic.weight_bits)
        self.config = config = WhisperConfig(**json.loads((folder / "design.json").read_bytes()))
        self.encoder = Graph(folder / "encoder.xml", threads=threads, precision=arithmetic.floats)
        # All the decoder's products are of integers, so shorter floats would save nothing.
        self.decoder = [
            Graph(folder / f"decoder{i}.xml", threads=threads, precision="f32")
            for i in range(2 * config.decoder_layers + 1)
        ]
        self.tokens = np.load(folder / "tokens.npy", mmap_mode="r")
        self.positions = np.load(folder / "positions.npy")
        self.alignment_heads = np.full((config.decoder_layers, config.heads), -1, np.int64)
        for place, (layer, head) in enumerate(config.alignment_heads):
            self.alignment_heads[layer, head] = place
        self.most_rows = int(merged_lengths(POSITIONS, config.encoder_layers)[-1])
        window_bytes = 2 * config.decoder_layers * config.width * self.most_rows
        self.batch_size = max(1, min(_LARGEST_BATCH, _BATCH_BYTES // window_bytes))

    def batch(self, size: int) -> CpuBatch:
        for graph in (self.encoder, *self.decoder):
            graph.release_weights()
        trim_heap()
        return CpuBatch(self, size)


class CpuBatch:
    def __init__(self, backend: CpuBackend, size: int) -> None:
        self._backend = backend
        config = backend.config
        channels = 2 * config.width
        self._cross_kv = np.empty((size, config.decoder_layers, channels * backend.most_rows), np.int8)
        self._scales = np.empty((size, config.decoder_layers, channels), np.float32)
        self._biases = np.empty((size, backend.most_rows), np.float32)
        self._lengths = np.zeros(size, np.int64)
        self._rows = np.zeros((size, POSITIONS), np.int64)

    @cached_property
    def _self_kv(self) -> Floats:
        """The self-attention KV cache. It takes memory only for the tokens written so far."""
        config = self._backend.config
        return np.empty((MAX_TOKENS, config.decoder_layers, len(self._rows), 2 * config.width), np.float32)

    def encode(self, slot: int, mel: Floats, seconds: float) -> None:
        backend, edges = self._backend, row_edges(seconds)
        rows = len(edges) - 1
        edges, *outputs = backend.encoder(
            # Silence has one spectrum throughout, so the spectrogram is thinned by cutting it short.
            np.ascontiguousarray(mel[None, :, : 2 * rows]),
            (edges[:-1] + edges[1:]) // 2,
            edges,
            merged_lengths(rows, backend.config.encoder_layers),
        )
        sizes = np.diff(edges)
        self._lengths[slot], self._biases[slot, : len(sizes)] = len(sizes), np.log(sizes)
        self._rows[slot] = np.repeat(np.arange(len(sizes)), sizes)
        for layer, (channels, scales) in enumerate(zip(outputs[::2], outputs[1::2], strict=True)):
            self._cross_kv[slot, layer, : channels.size] = channels.ravel()
            self._scales[slot, layer] = scales.ravel()

    def rows(self, slot: int) -> Integers:
        return self._rows[slot]

    def split(self, parts: int) -> list[tuple[slice, CpuBatch]]:
        return [(slots, self._part(slots)) for slots in even_slices(len(self._rows), parts)]

    def _part(self, slots: slice) -> CpuBatch:
        part = copy(self)
        for name in ("_cross_kv", "_scales", "_biases", "_lengths", "_rows"):
            setattr(part, name, getattr(self, name)[slots])
        return part

    def step(self, slots: Integers, tokens: Integers, position: int) -> tuple[Floats, Floats]:
        backend = self._backend
        attention = np.zeros((len(slots), len(backend.config.alignment_heads), backend.most_rows), np.float32)
        state = np.asarray(backend.tokens[tokens] + backend.positions[position])
        release_pages(backend.tokens)
        graphs = iter(backend.decoder)
        outputs = [state, *next(graphs)(state)]
        for layer, alignment_heads in enumerate(backend.alignment_heads):
            state, projected = outputs
            state, queries = next(graphs)(
                state, self_attention(projected, self._self_kv, slots, layer, position)
            )
            mixed = cross_attention(
                queries,
                self._cross_kv,
                self._scales,
                self._biases,
                self._lengths,
                slots,
                layer,
                alignment_heads,
                attention,
            )
            outputs = next(graphs)(state, mixed)
        return outputs[1], attention
