"""A GPU that is not there. Triton really compiles for it, and its launches are played out."""

from dataclasses import dataclass, field
from types import SimpleNamespace

import torch
import triton
from triton.backends.compiler import GPUTarget

TARGETS = {
    "NVIDIA H200": (GPUTarget("cuda", 90, 32), 232_448),
    "AMD Instinct MI300X": (GPUTarget("hip", "gfx942", 64), 65_536),
}
CYCLES_A_US = 2000


@dataclass
class StandIn:
    """It is Triton's driver too. The host and the device each have a clock, in us."""

    name: str = "NVIDIA H200"
    kernel_us: object = lambda constants: 7
    launch_us: object = lambda: 30
    effect: object = lambda args, constants: None
    host: float = 0
    busy_until: float = 0
    launches: list = field(default_factory=list)
    is_l2_clear: bool = False
    error: str = ""

    def install(self, patch):
        patch.setattr(triton.runtime.driver, "_active", self)
        # Triton remembers each device's limit.
        getattr(triton.compiler.compiler.max_shared_mem, "cache_clear", lambda: None)()
        own = {
            "is_available": lambda: True,
            "get_device_name": lambda number: self.name,
            "is_current_stream_capturing": lambda: False,
            "synchronize": self.synchronize,
            "_sleep": lambda cycles: self.queue(cycles / CYCLES_A_US),
            "Event": lambda enable_timing: Event(self),
        }
        cuda = SimpleNamespace(**own, OutOfMemoryError=torch.cuda.OutOfMemoryError)
        patch.setattr("autotune._triton.device.torch", SimpleNamespace(cuda=cuda))
        return self

    def queue(self, us):
        self.busy_until = max(self.busy_until, self.host) + us

    def synchronize(self):
        if self.error:
            raise RuntimeError(self.error)
        self.host = max(self.host, self.busy_until)

    def get_current_target(self):
        return TARGETS[self.name][0]

    def get_current_device(self):
        return 0

    def get_current_stream(self, device):
        return 0

    def get_empty_cache_for_benchmark(self):
        return None

    def clear_cache(self, filler):
        self.queue(70)
        self.is_l2_clear = True

    @property
    def utils(self):
        return SimpleNamespace(
            get_device_properties=lambda number: {"max_shared_mem": TARGETS[self.name][1]},
            load_binary=lambda *_: (None, None, 32, 0, 1024),
        )

    def launcher_cls(self, source, metadata):
        constants = {source.fn.arg_names[at]: value for (at,), value in source.constants.items()}

        def launch(*arguments):
            self.host += self.launch_us()
            self.queue(self.kernel_us(constants) * (1 if self.is_l2_clear else 0.5))
            self.is_l2_clear = False
            self.launches.append(constants)
            self.effect(arguments[-len(source.fn.arg_names) :], constants)

        return launch


@dataclass
class Event:
    device: StandIn
    at: float = 0

    def record(self):
        self.device.queue(0)
        self.at = self.device.busy_until

    def query(self):
        return self.at <= self.device.host

    def elapsed_time(self, end):
        assert end.query(), "both events must have completed"
        return (end.at - self.at) / 1000
