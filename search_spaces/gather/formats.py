"""The text files from which this space reads problems, besides CSV."""

from search_spaces.gather import config_json
from search_spaces.gather.model_files import read_migraphx
from search_spaces.ir import migraphx_text
from search_spaces.ir.transformers import config
from search_spaces.workloads import TextFormat, holds

TEXT_FORMATS = (
    TextFormat(
        config.FORMAT_NAME, config.is_config, config_json.read_workload, has_open_sizes=True
    ),
    TextFormat(
        migraphx_text.FORMAT_NAME,
        holds(migraphx_text.INSTRUCTION),
        read_migraphx,
        has_open_sizes=True,
    ),
)
