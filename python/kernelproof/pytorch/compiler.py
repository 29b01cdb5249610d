"""Keeps `torch.compile` from running a function eagerly without a word."""

import contextlib
import os
import sys
from typing import Any

# A variant's configurations, and a model's layers, may share one function.
RECOMPILE_LIMIT = 64


def dynamo() -> Any:
    """None until something has been compiled, or is about to be."""
    return sys.modules.get("torch._dynamo")


def strict_compiling() -> contextlib.AbstractContextManager[Any]:
    """Past its limit, and on an error, the compiler raises where it would give up."""
    config = dynamo().config
    patch: contextlib.AbstractContextManager[Any] = config.patch(
        cache_size_limit=max(config.cache_size_limit, RECOMPILE_LIMIT),
        suppress_errors=False,
        fail_on_cache_limit_hit=True,
    )
    return patch


def uncompiled() -> contextlib.AbstractContextManager[Any]:
    """For a reference, whose float64 code is not worth compiling."""
    if dynamo() is None:
        return contextlib.nullcontext()
    stance: contextlib.AbstractContextManager[Any]
    stance = sys.modules["torch"].compiler.set_stance("force_eager")
    return stance


def compiler_notes() -> list[str]:
    if dynamo() is None:
        return []
    causes = {
        "TORCHDYNAMO_DISABLE": os.environ.get("TORCHDYNAMO_DISABLE") == "1",
        "TORCH_COMPILE_DISABLE or config.disable": dynamo().config.disable,
        "its stance": dynamo().eval_frame._stance.stance in ("force_eager", "eager_on_recompile"),
    }
    return [
        f"torch.compile is turned off by {cause}, so a compiled function ran eagerly"
        for cause, holds in causes.items()
        if holds
    ]
