"""The embeddings that a Hugging Face `config.json` describes, as problems."""

from search_spaces.errors import at
from search_spaces.ir.transformers.config import read_config
from search_spaces.ir.transformers.embeddings import embeddings
from search_spaces.workloads import Found, TextFile, unused_dims


def read_workload(file: TextFile) -> Found:
    dims = file.dims
    with at(file.path):
        config = read_config(file)
        tables = embeddings(config)
    rows = [
        {
            "name": f"{config.label}.{table.name}",
            "data_shape": [table.rows, table.width],
            "indices_shape": [config.tokens],
            "constant": True,
            "pattern": "sequential" if table.in_order else "",
            "count": table.count,
        }
        for table in tables
    ]
    notes = list(config.notes)
    if "relative_attention_num_buckets" in config.values:
        notes.append("left out, since tokens do not give its size: the relative position bias.")
    if config.family.routed:
        notes.append("left out, since each engine has its own: the gathers that route tokens.")
    unused = unused_dims(dims, ["tokens", "tensor_parallel"])
    return Found(rows, notes, unused, assumed={"dtype": config.dtype})
