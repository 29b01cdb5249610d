import kernelproof as kp
import torch


def rmsnorm(x: torch.Tensor, w: torch.Tensor) -> torch.Tensor:
    return x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6) * w


run = kp.bench(
    {"eager": rmsnorm, "compiled": torch.compile(rmsnorm)},
    inputs=lambda rows, cols: (torch.randn(rows, cols), torch.rand(cols)),
    reference=rmsnorm,  # It is given float64 copies.
    axes={"rows": [32, 4096], "cols": [1024]},
)
print(run)
