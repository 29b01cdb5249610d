from collections.abc import Callable

import kernelproof as kp
import torch
from torch import Tensor
from torch.nn.functional import layer_norm


def plain(x: Tensor, w: Tensor) -> Tensor:
    return (x - x.mean(-1, True)) * torch.rsqrt(x.var(-1, False, True) + 1e-5) * w


def step(operator: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def forward_and_backward(x: Tensor, w: Tensor, dy: Tensor) -> Tensor:
        y = operator(x, w)
        y.backward(dy)
        return y

    return forward_and_backward


def inputs() -> tuple[Tensor, ...]:
    x, dy = torch.randn(2, 256, 1024)
    return x.requires_grad_(), torch.rand(1024, requires_grad=True), dy


fused = step(lambda x, w: layer_norm(x, w.shape, w))
print(kp.bench({"plain": step(plain), "fused": fused}, inputs, step(plain), name="norm"))
