"""The process's global settings. Each variant has its own, and the caller's are put back."""

import contextlib
import gc
import operator
import os
import random
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, ClassVar, NamedTuple

import numpy as np

from .. import _core

Values = dict[str, Any]


class Setting(NamedTuple):
    get: Callable[[], Any]
    set: Callable[[Any], Any]


# By module: a name, and the functions that get and set it. An attribute has its name alone. What
# sets others too comes before them.
TABLE = {
    "torch": """
        num_threads:get_num_threads:set_num_threads
        default_dtype:get_default_dtype:set_default_dtype
        grad_enabled:is_grad_enabled:set_grad_enabled
        autocast.cache:is_autocast_cache_enabled:set_autocast_cache_enabled
        jit.optimize:_C._get_graph_executor_optimize:_C._set_graph_executor_optimize
        anomaly_enabled:is_anomaly_enabled:set_anomaly_enabled
        deterministic:get_deterministic_debug_mode:set_deterministic_debug_mode
        matmul_precision:get_float32_matmul_precision:set_float32_matmul_precision""",
    "torch.backends": """
        cudnn.allow_tf32 fp32_precision cuda.matmul.fp32_precision cudnn.fp32_precision
        cudnn.conv.fp32_precision cudnn.rnn.fp32_precision mkldnn.matmul.fp32_precision
        mkldnn.conv.fp32_precision mkldnn.rnn.fp32_precision
        mkldnn.enabled mkldnn.deterministic cudnn.enabled cudnn.benchmark cudnn.deterministic
        opt_einsum.enabled quantized.engine cuda.matmul.allow_fp16_accumulation
        cuda.matmul.allow_fp16_reduced_precision_reduction
        cuda.matmul.allow_bf16_reduced_precision_reduction
        nnpack.enabled:torch._C._get_nnpack_enabled:torch._C._set_nnpack_enabled
        mha.fastpath:mha.get_fastpath_enabled:mha.set_fastpath_enabled
        flash_sdp:cuda.flash_sdp_enabled:cuda.enable_flash_sdp
        mem_efficient_sdp:cuda.mem_efficient_sdp_enabled:cuda.enable_mem_efficient_sdp
        cudnn_sdp:cuda.cudnn_sdp_enabled:cuda.enable_cudnn_sdp
        math_sdp:cuda.math_sdp_enabled:cuda.enable_math_sdp""",
    "torch._dynamo": "config.disable",
}
MODULES = (*TABLE, "jax")
FLOAT_ENVIRONMENTS: dict[bool, bytes] = {}


def flushes_denormals() -> bool:
    flushes = sys.float_info.min / 2 == 0
    FLOAT_ENVIRONMENTS.setdefault(flushes, _core.float_environment())
    return flushes


def listed(module: Any, entry: str) -> Setting:
    name, *functions = entry.split(":")
    if functions:
        return Setting(*operator.attrgetter(*functions)(module))
    path, _, last = name.rpartition(".")
    owner = operator.attrgetter(path)(module) if path else module
    return Setting(partial(getattr, owner, last), partial(setattr, owner, last))


def unlisted_of_torch(torch: Any) -> Iterator[tuple[str, Setting]]:
    def set_device(device: Any) -> None:
        torch.set_default_device(None if device.type == "cpu" else device)  # Naming one costs time.

    yield "torch.default_device", Setting(torch.get_default_device, set_device)
    for kind in ("cpu", "cuda"):
        for part, get, put in (
            ("enabled", torch.is_autocast_enabled, torch.set_autocast_enabled),
            ("dtype", torch.get_autocast_dtype, torch.set_autocast_dtype),
        ):
            yield f"torch.autocast.{kind}.{part}", Setting(partial(get, kind), partial(put, kind))


@cache
def settings_of(imported: tuple[str, ...]) -> dict[str, Setting]:
    known = {
        "flush_denormals": Setting(
            flushes_denormals, lambda on: _core.set_float_environment(FLOAT_ENVIRONMENTS[on])
        ),
        "cpus": Setting(partial(os.sched_getaffinity, 0), partial(os.sched_setaffinity, 0)),
        "gc.enabled": Setting(gc.isenabled, lambda on: gc.enable() if on else gc.disable()),
        "numpy.errors": Setting(np.geterr, lambda errors: np.seterr(**errors)),
    }
    for name in imported:
        for entry in TABLE.get(name, "").split():
            with contextlib.suppress(AttributeError):  # This version lacks it.
                known[f"{name}.{entry.partition(':')[0]}"] = listed(sys.modules[name], entry)
    if "torch" in imported:
        known.update(unlisted_of_torch(sys.modules["torch"]))
    if "torch._dynamo" in imported:
        frames = sys.modules["torch._dynamo"].eval_frame
        known["torch.compiler.stance"] = Setting(lambda: frames._stance, frames._set_stance)
    for flag in ("enable_x64", "default_matmul_precision", "disable_jit") * ("jax" in imported):
        config = sys.modules["jax"].config
        known[f"jax.{flag}"] = Setting(
            partial(getattr, config, f"jax_{flag}"), partial(config.update, f"jax_{flag}")
        )
    return known


def settings() -> dict[str, Setting]:
    return settings_of(tuple(name for name in MODULES if name in sys.modules))


def read() -> Values:
    values = {}
    for name, setting in settings().items():
        try:
            values[name] = setting.get()
        except (AttributeError, RuntimeError):  # As when PyTorch's two kinds of TF32 flag differ.
            continue
    return values


def as_text(values: Values) -> dict[str, str]:
    return {name: f"{getattr(value, 'stance', value)!s:.100}" for name, value in values.items()}


class Scope:
    """Settings that hold from `enter` until another scope is entered."""

    active: ClassVar["Scope | None"] = None

    def __init__(self, base: Values, changes: Values | None = None) -> None:
        """`changes` keeps what its code sets. Without it, that is undone."""
        self.base, self.changes = base, changes

    def note_changes(self, now: Values) -> None:
        if self.changes is not None:
            self.changes.clear()
            self.changes |= {key: it for key, it in now.items() if it != self.base.get(key, it)}

    def enter(self) -> None:
        now = read()
        if Scope.active is not None:
            Scope.active.note_changes(now)
        Scope.active = self
        for name, value in (self.base | (self.changes or {})).items():
            if name not in now or now[name] != value:
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")
                    settings()[name].set(value)
                now = read()


@contextlib.contextmanager
def kept_generators() -> Iterator[list[Any]]:
    """Puts the global generators of Python, NumPy and PyTorch back. It gives PyTorch's."""
    with contextlib.ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        torch = sys.modules.get("torch")
        generators = [torch.default_generator, *torch.cuda.default_generators] if torch else []
        for generator in generators:
            stack.callback(generator.set_state, generator.get_state())
        yield generators


@contextlib.contextmanager
def seeded(seed: int) -> Iterator[None]:
    with kept_generators() as generators:
        random.seed(seed)
        np.random.seed(seed)
        for generator in generators:
            generator.manual_seed(seed)
        yield
