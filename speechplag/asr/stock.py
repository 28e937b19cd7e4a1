"""The reference engine: openai-whisper's own `transcribe`, one recording at a time."""

import re
import threading
from collections.abc import Sequence

import numpy as np
import torch
import whisper
from whisper.audio import FRAMES_PER_SECOND, HOP_LENGTH

from speechplag.asr.checkpoint import POSITIONS, Checkpoint
from speechplag.asr.vad import BLOCK, BLOCK_SECONDS, Mask, VadResult, runs, widened
from speechplag.asr.windows import Window
from speechplag.asr.word_timing import in_recording
from speechplag.errors import ModelError
from speechplag.records import Word

# From Hugging Face's names for the weights to openai-whisper's.
_RENAMED = {
    "layers": "blocks", "self_attn": "attn", "encoder_attn": "cross_attn",
    "self_attn_layer_norm": "attn_ln", "encoder_attn_layer_norm": "cross_attn_ln",
    "q_proj": "query", "k_proj": "key", "v_proj": "value", "out_proj": "out", "fc1": "mlp.0", "fc2": "mlp.2",
    "embed_tokens": "token_embedding", "layer_norm": "ln", "final_layer_norm": "mlp_ln",
}  # fmt: skip
_NEAR_SPEECH_BLOCKS = 15
_LONGEST_GAP_SECONDS = 10


def load_whisper(checkpoint: Checkpoint) -> whisper.Whisper:
    config = checkpoint.config
    sizes = whisper.ModelDimensions(
        n_mels=config.mels,
        n_audio_ctx=POSITIONS,
        n_audio_state=config.width,
        n_audio_head=config.heads,
        n_audio_layer=config.encoder_layers,
        n_vocab=config.vocabulary,
        n_text_ctx=len(checkpoint["decoder.embed_positions.weight"]),
        n_text_state=config.width,
        n_text_head=config.heads,
        n_text_layer=config.decoder_layers,
    )
    model = whisper.Whisper(sizes)
    try:
        model.load_state_dict({_renamed(name): torch.tensor(checkpoint[name]) for name in checkpoint.names()})
    except RuntimeError as error:
        raise ModelError(f"the weights in {checkpoint.folder} do not fit its config.json") from error
    heads = torch.zeros(config.decoder_layers, config.heads, dtype=torch.bool)
    for layer, head in config.alignment_heads:
        heads[layer, head] = True
    model.register_buffer("alignment_heads", heads.to_sparse(), persistent=False)
    return model.eval()


def _renamed(name: str) -> str:
    name = re.sub(r"[^.]+", lambda part: _RENAMED.get(part[0], part[0]), name)
    return name.replace("embed_positions.weight", "positional_embedding").replace(
        "encoder.ln.", "encoder.ln_post."
    )


class StockEngine:
    batch_size = 1

    def __init__(self, model: str, device: str, threads: int) -> None:
        self._model = load_whisper(Checkpoint(model)).to(device)
        self.multilingual = bool(self._model.is_multilingual)
        self._threads = threads
        # openai-whisper keeps its decoding state in hooks on the model.
        self._turn = threading.Lock()

    def transcribe(self, recordings: Sequence[VadResult]) -> list[list[Word]]:
        return [self._words(speech) if speech.spoken.any() else [] for speech in recordings]

    def _words(self, speech: VadResult) -> list[Word]:
        near = widened(speech.spoken, _NEAR_SPEECH_BLOCKS)
        # Its kernels for word times run on the current GPU, wherever the model is.
        on_its_gpu = torch.cuda.device_of(self._model.decoder.positional_embedding)
        with self._turn, on_its_gpu, torch.random.fork_rng(devices=[]):
            torch.set_num_threads(self._threads)
            torch.manual_seed(0)  # It samples when it decodes a looped window again.
            result = self._model.transcribe(
                speech.blocks.ravel(),
                language="en",
                word_timestamps=True,
                condition_on_previous_text=False,
                clip_timestamps=clip_times(near),
                fp16=self._model.device.type == "cuda",
            )
        words = [
            Word(word["word"].strip(), float(word["start"]), float(word["end"]), float(word["probability"]))
            for segment in result["segments"]
            for word in segment["words"]
            if near[int(word["start"] / BLOCK_SECONDS) : int(word["end"] / BLOCK_SECONDS) + 1].any()
        ]
        # Whisper stretches a word over the pause or the noise beside it.
        return in_recording(words, Window(speech, np.arange(len(near))))


def clip_times(near: Mask) -> list[float]:
    """The start and end, in seconds, of each part to transcribe. Long stretches without speech part them.

    openai-whisper rounds these to frames, and loops for ever on an end past its last whole frame.
    """
    edges: list[int] = []
    for start, end in runs(near):
        if edges and (start - edges[-1]) * BLOCK_SECONDS < _LONGEST_GAP_SECONDS:
            edges[-1] = end
        else:
            edges += [start, end]
    return [edge * BLOCK // HOP_LENGTH / FRAMES_PER_SECOND for edge in edges]
