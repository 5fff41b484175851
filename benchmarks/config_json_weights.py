"""Holds the layers read from a model's config.json against the shapes of its real weights.

It fetches each model's config.json and the header of its safetensors file, and no weights.

    python -m benchmarks.config_json_weights [MODEL...]
"""

import logging
import re
import sys
from collections import Counter

from huggingface_hub import get_safetensors_metadata, hf_hub_download

import autotune

MODELS = """HuggingFaceTB/SmolLM2-135M-Instruct openai-community/gpt2 distilbert/distilgpt2
    google-bert/bert-base-uncased FacebookAI/xlm-roberta-base distilbert/distilbert-base-uncased
    sentence-transformers/all-mpnet-base-v2 google-t5/t5-small google/flan-t5-base
    facebook/bart-large-cnn google/vit-base-patch16-224 facebook/dinov2-small""".split()  # noqa: SIM905
IN_A_BLOCK = re.compile(r"\.\d+\.(?!.*relative_attention_bias)")


def main():
    logging.disable(logging.WARNING)
    wrong = 0
    for model in sys.argv[1:] or MODELS:
        files = get_safetensors_metadata(model).files_metadata.values()
        shapes = {name: tuple(t.shape) for file in files for name, t in file.tensors.items()}
        real = Counter(s for name, s in shapes.items() if len(s) == 2 and IN_A_BLOCK.search(name))
        config = hf_hub_download(model, "config.json")
        listed = Counter()
        for row in autotune.workload("mma", config, dims={"tokens": 64, "fused": 0}):
            shape = (row["n"], row["k"]) if row["layout"] == "nt" else (row["k"], row["n"])
            listed[shape] += row["count"]
        outside = Counter(s for name, s in shapes.items() if not IN_A_BLOCK.search(name))
        agrees = real <= listed <= real + outside
        wrong += not agrees
        print(f"{model:45} {real.total():4} matrices in blocks: {'same' if agrees else 'DIFFER'}")
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
