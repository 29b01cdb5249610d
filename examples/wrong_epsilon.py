"""A bug that ordinary inputs do not show: see docs/reference/judge.md."""

from functools import partial

import kernelproof as kp
import torch


def textbook(x: torch.Tensor) -> torch.Tensor:
    return x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-5)


def rms_norm(x: torch.Tensor, eps: float = 1e-5) -> torch.Tensor:
    wide = x.float()
    return (wide * torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + eps)).to(x.dtype)


run = kp.bench(
    {"fused": rms_norm, "wrong_eps": partial(rms_norm, eps=1e-4)},
    inputs=lambda: torch.randn(64, 1024).bfloat16(),
    reference=textbook,
)
print(run)
