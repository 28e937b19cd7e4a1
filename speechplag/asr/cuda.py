"""openai-whisper's layers in PyTorch, batched, in half precision on a GPU."""

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from whisper.model import MultiHeadAttention

from speechplag.asr.backend import MAX_TOKENS, Integers
from speechplag.asr.checkpoint import HEAD_WIDTH, POSITIONS, Checkpoint, Floats
from speechplag.asr.settings import MAX_BATCHES
from speechplag.asr.stock import load_whisper

_ENCODED_TOGETHER = 8
_LARGEST_BATCH = 64


class TorchBackend:
    """Runs on any PyTorch device, which lets a machine without a GPU test it.

    Workers that start together all see the same free memory, so each plans for its `share` of half of it.
    """

    def __init__(
        self, model: str, device: str, dtype: torch.dtype = torch.float16, *, share: float = 1.0
    ) -> None:
        checkpoint = Checkpoint(model)
        self.config = checkpoint.config
        self.model = load_whisper(checkpoint).to(device, dtype)
        for layer in self.model.modules():
            if isinstance(layer, torch.nn.LayerNorm):
                layer.float()  # openai-whisper normalizes in single precision.
        self.dtype = dtype
        free = torch.cuda.mem_get_info(torch.device(device).index)[0] if device != "cpu" else 1 << 30
        window = (
            2 * self.config.decoder_layers * (POSITIONS + MAX_TOKENS) * self.config.width * dtype.itemsize
        )
        self.batch_size = max(1, min(_LARGEST_BATCH, int(share * free) // (2 * MAX_BATCHES) // window))

    def batch(self, size: int) -> TorchBatch:
        return TorchBatch(self, size)


class TorchBatch:
    """Spectrograms wait in main memory until the first step, and are then encoded several at a time."""

    def __init__(self, backend: TorchBackend, size: int) -> None:
        self._backend = backend
        self._mels = torch.zeros(size, backend.config.mels, 2 * POSITIONS)
        #: The KV caches of cross- and self-attention: for each layer (K or V, rows, heads, positions, 64).
        self._cross_kv: list[Tensor] = []
        self._self_kv: list[Tensor] = []
        #: The slot in each row.
        self._held: list[int] = []

    def encode(self, slot: int, mel: Floats, seconds: float) -> None:
        self._mels[slot] = torch.from_numpy(mel)

    def rows(self, slot: int) -> Integers:
        return torch.arange(POSITIONS).numpy()

    def split(self, parts: int) -> list[tuple[slice, TorchBatch]]:
        return [(slice(None), self)]

    @torch.inference_mode()
    def step(self, slots: Integers, tokens: Integers, position: int) -> tuple[Floats, Floats]:
        decoder, device = self._backend.model.decoder, self._backend.model.device
        rows = self._rows(slots.tolist())
        given = torch.zeros(len(self._held), 1, dtype=torch.long)
        given[rows, 0] = torch.from_numpy(tokens)
        x = decoder.token_embedding(given.to(device)) + decoder.positional_embedding[position]
        alignment = []
        for layer, (block, cross_kv, self_kv) in enumerate(
            zip(decoder.blocks, self._cross_kv, self._self_kv, strict=True)
        ):
            normal = block.attn_ln(x)
            self_kv[:, :, :, position : position + 1] = _keys_and_values(block.attn, normal)
            x = x + _attend(block.attn, _by_head(block.attn.query(normal)), self_kv[:, :, :, : position + 1])
            query = _by_head(block.cross_attn.query(block.cross_attn_ln(x)))
            for head in (head for at, head in self._backend.config.alignment_heads if at == layer):
                alignment.append(query[:, head] * HEAD_WIDTH**-0.5 @ cross_kv[0, :, head].mT)
            x = x + _attend(block.cross_attn, query, cross_kv)
            x = x + block.mlp(block.mlp_ln(x))
        logits = decoder.ln(x)[rows, 0] @ decoder.token_embedding.weight.T
        attention = torch.cat(alignment, dim=1)[rows].float().softmax(dim=-1)
        return logits.float().cpu().numpy(), attention.cpu().numpy()

    def _rows(self, slots: list[int]) -> list[int]:
        """Where these slots are. Ended rows are dropped once they are half of all, as that takes a copy."""
        if not set(slots) <= set(self._held):
            self._load()
        rows = [self._held.index(slot) for slot in slots]
        if 2 * len(slots) > len(self._held):
            return rows
        for tensors in (self._cross_kv, self._self_kv):
            for layer, tensor in enumerate(tensors):
                tensors[layer] = tensor[:, rows]
        self._held = slots
        return list(range(len(slots)))

    def _load(self) -> None:
        model, heads = self._backend.model, self._backend.config.heads
        mels = self._mels.to(model.device, self._backend.dtype)
        encoded = torch.cat([model.encoder(some) for some in mels.split(_ENCODED_TOGETHER)])
        self._cross_kv = [_keys_and_values(block.cross_attn, encoded) for block in model.decoder.blocks]
        self._self_kv = [
            encoded.new_zeros(2, len(encoded), heads, MAX_TOKENS, HEAD_WIDTH) for _ in self._cross_kv
        ]
        self._held = list(range(len(encoded)))


def _by_head(x: Tensor) -> Tensor:
    return x.unflatten(-1, (-1, HEAD_WIDTH)).transpose(1, 2)


def _keys_and_values(attention: MultiHeadAttention, x: Tensor) -> Tensor:
    return torch.stack([_by_head(attention.key(x)), _by_head(attention.value(x))])


def _attend(attention: MultiHeadAttention, query: Tensor, keys_and_values: Tensor) -> Tensor:
    keys, values = keys_and_values
    return attention.out(scaled_dot_product_attention(query, keys, values).transpose(1, 2).flatten(2))
