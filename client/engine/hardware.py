"""Which device and number format the engine runs on."""

import os
from dataclasses import dataclass

# Spinning threads make a run four times slower as soon as anything else uses a core.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

import torch


@dataclass(frozen=True)
class Hardware:
    device: str
    dtype: torch.dtype

    def describe(self) -> dict[str, str]:
        return {"device": self.device, "dtype": str(self.dtype).removeprefix("torch.")}


def best_hardware() -> Hardware:
    if torch.cuda.is_available():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return Hardware("cuda", torch.bfloat16 if native else torch.float16)
    if torch.backends.mps.is_available():
        native = torch.backends.mps.is_macos_or_newer(14, 0)
        return Hardware("mps", torch.bfloat16 if native else torch.float16)
    # Without instructions for it, bfloat16 is several times slower than float32.
    features = torch.cpu.get_capabilities()
    native = any(features.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))
    return Hardware("cpu", torch.bfloat16 if native else torch.float32)
