"""Writes the models that iree_models.py tunes. It needs torch, transformers, onnx and iree-turbine.

python -m benchmarks.export_models FOLDER [NAME...]

Weights are parameters or random, since no schedule depends on their values.
"""

import argparse
import shutil
from pathlib import Path

import torch
import transformers
from huggingface_hub import hf_hub_download
from iree.turbine import aot

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"


class Logits(torch.nn.Module):
    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model.eval()

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return self.model(images).logits


def causal_mask(ids: torch.Tensor) -> torch.Tensor:
    """The library's own is built with `aten.diff`, which IREE cannot lower."""
    positions = torch.arange(ids.shape[1])
    return (positions[None, :] <= positions[:, None])[None, None]


class Prefill(Logits):
    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return self.model(ids, attention_mask=causal_mask(ids), use_cache=False).logits


class Transcription(Logits):
    def forward(self, audio: torch.Tensor, ids: torch.Tensor) -> torch.Tensor:
        decoding = {"decoder_input_ids": ids, "decoder_attention_mask": causal_mask(ids)}
        return self.model(audio, **decoding, use_cache=False).logits


def resnet() -> Logits:
    sizes = {"depths": [2] * 4, "hidden_sizes": [64, 128, 256, 512], "num_labels": 1000}
    config = transformers.ResNetConfig(layer_type="basic", **sizes)
    return Logits(transformers.ResNetForImageClassification(config))


def export(model: torch.nn.Module, inputs: tuple, path: Path, shapes: dict | None = None) -> None:
    aot.externalize_module_parameters(model)
    keys = {"dynamic_shapes": shapes, "import_symbolic_shape_expressions": True}
    aot.export(model, args=inputs, **keys).save_mlir(path)


def smol(path: Path, tokens: object = None) -> None:
    model = transformers.AutoModelForCausalLM.from_pretrained(SMOL, dtype=torch.float16)
    ids = torch.zeros(1, 2048, dtype=torch.int64)
    export(Prefill(model), (ids,), path, {"ids": {1: tokens}} if tokens else None)


def whisper(path: Path) -> None:
    model = transformers.WhisperForConditionalGeneration.from_pretrained("openai/whisper-tiny")
    inputs = (torch.zeros(4, 80, 3000).half(), torch.zeros(4, 64, dtype=torch.int64))
    shapes = {"audio": None, "ids": {1: torch.export.Dim("tokens", min=2, max=448)}}
    export(Transcription(model.half()), inputs, path, shapes)


IMAGES = torch.zeros(8, 3, 224, 224)
WRITERS = {
    "minilm.onnx": lambda path: shutil.copy(
        hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), path
    ),
    "resnet18.onnx": lambda path: torch.onnx.export(resnet(), (IMAGES,), path, dynamo=False),
    "resnet18.mlir": lambda path: aot.export(resnet().half(), IMAGES.half()).save_mlir(path),
    "smol.mlir": smol,
    "smol_any.mlir": lambda path: smol(path, torch.export.Dim("tokens", min=2, max=4096)),
    "smol_32.mlir": lambda path: smol(path, 32 * torch.export.Dim("blocks", min=2, max=128)),
    "whisper.mlir": whisper,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=list(WRITERS))
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    for name in args.names:
        WRITERS[name](args.folder / name)


if __name__ == "__main__":
    main()
