"""Reads a `config.json`, and gives its sizes by the names that Llama has for them."""

from dataclasses import dataclass
from typing import Any

from search_spaces.errors import InputError
from search_spaces.fields import LARGEST_SIZE, JsonObject, whole_number
from search_spaces.files.text import LARGEST_TOML_BYTES, MIB, parse_json
from search_spaces.ir.transformers.families import FAMILIES, Family
from search_spaces.workloads import Assumption, TextFile

FORMAT_NAME = "a Hugging Face config.json"
OPEN_SIZES = ("tokens", "tensor_parallel", "fused")
_DTYPES = {"float16": "f16", "bfloat16": "bf16", "float32": "f32"}


@dataclass(frozen=True)
class Config:
    label: str
    """What the names of its layers begin with."""
    family: Family
    values: JsonObject
    whole: JsonObject
    """The whole file, of which `values` may be only the language model."""
    tokens: int
    devices: int
    """How many share each layer, by tensor parallelism."""

    def get(self, name: str) -> Any:
        """None for a key that is null, or that is absent and has no default."""
        for key in (self.family.keys.get(name, name), name):
            if key in self.values:
                return self.values[key]
        return self.family.defaults.get(name)

    def size(self, name: str, otherwise: int | None = None) -> int:
        """`otherwise` makes the key optional."""
        key, value = self.family.keys.get(name, name), self.get(name)
        if value is None and otherwise is None:
            raise InputError(f'key "{key}" is missing. Add it, with the value of this model.')
        if value is None and otherwise is not None:
            return otherwise
        if isinstance(value, list | dict):
            raise InputError(
                f"{key} is not one number, so its layers may differ. List them as CSV."
            )
        return whole_number(key, 0 if otherwise == 0 else 1, LARGEST_SIZE, value)

    def share(self, size: int, what: str) -> int:
        """One device's part."""
        if size % self.devices:
            raise InputError(f"tensor_parallel={self.devices} does not divide its {size} {what}.")
        return size // self.devices

    @property
    def vocabulary_share(self) -> int:
        return -(-self.size("vocab_size") // self.devices)

    @property
    def architectures(self) -> str:
        return str(self.whole.get("architectures") or "")

    @property
    def dtype(self) -> Assumption:
        """A model is often run in another type than it was saved in."""
        keys = ("dtype", "torch_dtype")
        named = [part[key] for part in (self.values, self.whole) for key in keys if part.get(key)]
        if not named:
            return Assumption("f32", "it names no type, so f32 is assumed. Or give dtype=f16.")
        word = str(named[0]).removeprefix("torch.")
        if word == "float32":
            return Assumption("f32", "it was saved in f32. If it runs in 16 bits, give dtype=f16.")
        return Assumption(_DTYPES.get(word, word), "")

    @property
    def notes(self) -> list[str]:
        if self.values is self.whole:
            return []
        return ["only its language model, in text_config, is read."]


def is_config(file: TextFile) -> bool:
    return file.text[:MIB].lstrip().startswith("{") and '"model_type"' in file.text


def read_config(file: TextFile) -> Config:
    path, dims = file.path, file.dims
    if len(file.text) > LARGEST_TOML_BYTES:
        raise InputError(f"a config.json may hold {LARGEST_TOML_BYTES // MIB} MiB at most.")
    whole = parse_json(file.text)
    if not isinstance(whole, dict) or not isinstance(whole.get("model_type"), str):
        raise InputError('it is not a Hugging Face config.json: it has no "model_type".')
    inner = whole.get("text_config")
    values = inner if whole["model_type"] not in FAMILIES and isinstance(inner, dict) else whole
    model_type = str(values.get("model_type", whole["model_type"]))
    if model_type not in FAMILIES:
        raise InputError(
            f'model_type "{model_type}" is unknown, and its layers are not guessed. Export the '
            f"model to ONNX, or list its layers as CSV. Known: {', '.join(sorted(FAMILIES))}."
        )
    if "tokens" not in dims:
        raise InputError(
            "it does not say how many tokens go through the model at once. "
            "Give --dim tokens=N, or a list such as tokens=1,32,2048."
        )
    return Config(
        label=model_type if path.name.lower().startswith("config.") else path.stem,
        family=FAMILIES[model_type],
        values=values,
        whole=whole,
        tokens=whole_number("tokens", 1, LARGEST_SIZE, dims["tokens"]),
        devices=whole_number("tensor_parallel", 1, LARGEST_SIZE, dims.get("tensor_parallel", 1)),
    )
