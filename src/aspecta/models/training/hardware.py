"""Where the models run, and in which precision their large products are taken."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

from aspecta.base.errors import InputError


def choose_device(wanted: str) -> torch.device:
    if wanted == "cuda" and not torch.cuda.is_available():
        raise InputError("PyTorch finds no CUDA device. Install a CUDA build, or use device cpu.")
    return torch.device("cuda" if wanted != "cpu" and torch.cuda.is_available() else "cpu")


def product_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the processor multiplies it natively; emulated, it is slower than float32."""
    native = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)
    return torch.bfloat16 if device.type == "cpu" and native() else torch.float32


@contextmanager
def exact() -> Iterator[None]:
    """Make cuDNN's convolutions repeatable and float32; by default they round to TF32."""
    with torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
        yield


class _Product(torch.autograd.Function):
    """Autograd's own gradient for `b` would come out transposed, and cost a slow copy."""

    @staticmethod
    def forward(context: Any, a: Tensor, b: Tensor) -> Tensor:
        context.save_for_backward(a, b)
        return a @ b.mT

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        a, b = context.saved_tensors
        return gradient @ b, gradient.mT @ a


def product(a: Tensor, b: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
    """`a @ b.mT` as float32, multiplied in `dtype`."""
    return _Product.apply(a.to(dtype), b.to(dtype)).float()
