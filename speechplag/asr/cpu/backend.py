"""Runs the converted model."""

import json
from functools import cached_property

import numpy as np

from speechplag.asr.backend import MAX_TOKENS, Integers
from speechplag.asr.checkpoint import HEAD_WIDTH, POSITIONS, Floats, WhisperConfig
from speechplag.asr.cpu.attention import cross_attention, self_attention
from speechplag.asr.cpu.conversion import converted
from speechplag.asr.cpu.padding import kept_positions
from speechplag.asr.runtime import Arithmetic, Graph, best_arithmetic

# Each step reads all the decoder's weights, and a batch shares that cost. Little is gained past this size.
_LARGEST_BATCH = 12
_BATCH_BYTES = 350_000_000


class CpuBackend:
    def __init__(self, model: str, threads: int, arithmetic: Arithmetic | None = None) -> None:
        arithmetic = arithmetic or best_arithmetic()
        folder = converted(model, arithmetic.weight_bits)
        self.config = config = WhisperConfig(**json.loads((folder / "design.json").read_bytes()))
        self.encoder, *self.stages = (
            Graph(folder / f"{name}.xml", threads=threads, precision=arithmetic.floats)
            for name in ["encoder", *(f"decoder{i}" for i in range(2 * config.decoder_layers + 1))]
        )
        self.tokens = np.load(folder / "tokens.npy", mmap_mode="r")
        self.positions = np.load(folder / "positions.npy")
        self.alignment_heads = np.full((config.decoder_layers, config.heads), -1, np.int64)
        for place, (layer, head) in enumerate(config.alignment_heads):
            self.alignment_heads[layer, head] = place
        window_bytes = 2 * config.decoder_layers * config.width * POSITIONS
        self.batch_size = max(1, min(_LARGEST_BATCH, _BATCH_BYTES // window_bytes))

    def batch(self, size: int) -> CpuBatch:
        return CpuBatch(self, size)


class CpuBatch:
    def __init__(self, backend: CpuBackend, size: int) -> None:
        self._backend = backend
        config = backend.config
        self._cross_kv = np.empty((size, config.decoder_layers, 2 * config.width * POSITIONS), np.int8)
        self._scales = np.empty((size, config.decoder_layers, 2 * config.width), np.float32)
        self._biases = np.empty((size, POSITIONS), np.float32)
        self._lengths = np.zeros(size, np.int64)

    @cached_property
    def _self_kv(self) -> Floats:
        """The self-attention KV cache. A batch that still waits for its turn holds none."""
        config = self._backend.config
        shape = (len(self._cross_kv), config.decoder_layers, config.heads, 2, MAX_TOKENS, HEAD_WIDTH)
        return np.empty(shape, np.float32)

    def encode(self, slot: int, mel: Floats, seconds: float) -> None:
        kept, bias = kept_positions(seconds)
        self._lengths[slot], self._biases[slot, : len(bias)] = len(bias), bias
        outputs = self._backend.encoder(mel[None], kept, bias[None, None, None])
        for layer, (channels, scales) in enumerate(zip(outputs[::2], outputs[1::2], strict=True)):
            self._cross_kv[slot, layer, : channels.size] = channels.ravel()
            self._scales[slot, layer] = scales.ravel()

    def step(self, slots: Integers, tokens: Integers, position: int) -> tuple[Floats, Floats]:
        backend = self._backend
        attention = np.zeros((len(slots), len(backend.config.alignment_heads), POSITIONS), np.float32)
        state = np.asarray(backend.tokens[tokens] + backend.positions[position])
        stages = iter(backend.stages)
        outputs = [state, *next(stages)(state)]
        for layer, alignment_heads in enumerate(backend.alignment_heads):
            state, projected = outputs
            state, queries = next(stages)(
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
            outputs = next(stages)(state, mixed)
        return outputs[0], attention
