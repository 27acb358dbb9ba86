"""A forward pass over tokens of many sequences at once, with no padding.

The tokens form one row. Each writes its keys and values to its own cache slot, and a mask lets it
see only the slots of its own prefix.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AttentionInterface

from voirdire.client.engine.admission import refusal
from voirdire.client.engine.trie import Node, Trie

ATTENTION = "voirdire_slots"
_LEADERS = 20


@dataclass
class _Pass:
    cache: dict[int, torch.Tensor]
    capacity: int
    slots: torch.Tensor
    # The slots that attention reads: the first so many, or a selection.
    columns: slice | torch.Tensor
    # [token, column]: how far back the slot lies in the token's prefix, or -1 outside it.
    distance: torch.Tensor
    masks: dict[tuple[int | None, int], torch.Tensor]

    def mask(self, window: int | None, repeats: int, dtype: torch.dtype) -> torch.Tensor:
        if (window, repeats) not in self.masks:
            hidden = self.distance < 0
            if window:
                hidden |= self.distance >= window
            bias = torch.zeros_like(hidden, dtype=dtype).masked_fill_(hidden, -torch.inf)
            self.masks[window, repeats] = bias.repeat(repeats, 1)[None, None]
        return self.masks[window, repeats]


def _attend(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: None,
    *,
    voirdire_pass: _Pass,
    scaling: float | None = None,
    sliding_window: int | None = None,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    state = voirdire_pass
    (_batch, heads, count, width), shared = query.shape, key.shape[1]
    if module.layer_idx not in state.cache:
        state.cache[module.layer_idx] = key.new_zeros(2, shared, state.capacity, width)
    cache = state.cache[module.layer_idx]
    cache[0, :, state.slots], cache[1, :, state.slots] = key[0], value[0]
    seen = cache[:, :, state.columns]
    # Heads that share keys are stacked as more queries, which saves copying the keys.
    output = torch.nn.functional.scaled_dot_product_attention(
        query.reshape(1, shared, -1, width),
        seen[0:1],
        seen[1:2],
        attn_mask=state.mask(sliding_window, heads // shared, query.dtype),
        scale=scaling,
    )
    return output.reshape(1, heads, count, width).transpose(1, 2).contiguous(), None


AttentionInterface.register(ATTENTION, _attend)


def _pack_weights(model: Any) -> None:
    """Lay each matrix out once for oneDNN, which then multiplies a few dozen rows twice as fast."""
    if not _can_pack():
        return
    for layer in model.base_model.modules():
        if type(layer) is torch.nn.Linear:
            packed = _packed(layer.weight.detach())
            layer.weight.data = layer.weight.new_empty(0)
            layer.forward = partial(_linear, packed, layer.bias)  # type: ignore[method-assign]


def _can_pack() -> bool:
    """The two operations are private, so another torch may lack them or mean something else."""
    weight = torch.arange(6.0).reshape(2, 3)
    bias = torch.ones(2)
    try:
        return torch.allclose(_linear(_packed(weight), bias, weight), weight @ weight.T + bias)
    except (AttributeError, RuntimeError, TypeError):
        return False


def _packed(weight: torch.Tensor) -> Any:
    return torch.ops.mkldnn._reorder_linear_weight(weight, 32)


def _linear(packed: torch.Tensor, bias: torch.Tensor | None, x: torch.Tensor) -> Any:
    return torch.ops.mkldnn._linear_pointwise(x, packed, bias, "none", [], "")


def _unround_leaders(head: Any, inputs: tuple[torch.Tensor], logits: torch.Tensor) -> torch.Tensor:
    """The likeliest tokens' logits again, in float32.

    bfloat16 keeps them to the nearest eighth, so close verdicts tie, and a tie always goes to A.
    """
    top = logits.topk(_LEADERS).indices
    exact = (head.weight[top].float() @ inputs[0].float()[..., None])[..., 0]
    return logits.float().scatter_(-1, top, exact if head.bias is None else exact + head.bias[top])


class Network:
    def __init__(self, model: Any, capacity: int) -> None:
        self.model = model.eval()
        self.tokens_computed = 0
        self._chunk = 256 if model.device.type == "cpu" else 2048
        self.resize(capacity)
        self._take_over_attention()

    def resize(self, capacity: int) -> None:
        """Start afresh with an empty cache."""
        self.trie = Trie(capacity)
        self._cache: dict[int, torch.Tensor] = {}

    @torch.inference_mode()
    def next_logprobs(self, paths: Sequence[Sequence[Node]]) -> torch.Tensor:
        """The distribution of the token after each path, computing each new node once."""
        # A last node is computed even if it is known, because logits are not kept.
        pending: dict[Node, NDArray[np.intp]] = {}
        for path in paths:
            slots = np.array([node.slot for node in path], dtype=np.intp)
            first = len(path) - 1
            while first > 0 and not path[first - 1].computed:
                first -= 1
            for node in path[first:]:
                pending.setdefault(node, slots[: node.depth + 1])
        tips = {path[-1] for path in paths}
        nodes = list(pending)
        logits: dict[Node, torch.Tensor] = {}
        for start in range(0, len(nodes), self._chunk):
            chunk = nodes[start : start + self._chunk]
            keep = [i for i, node in enumerate(chunk) if node in tips] or [0]
            rows = self._forward(chunk, [pending[node] for node in chunk], keep)
            logits.update((chunk[i], row) for i, row in zip(keep, rows, strict=True))
        return torch.stack([logits[path[-1]] for path in paths]).float().log_softmax(-1)

    def _forward(
        self, nodes: list[Node], prefixes: list[NDArray[np.intp]], keep: list[int]
    ) -> torch.Tensor:
        # GPU attention kernels want aligned rows.
        used = min(-(-self.trie.high_water // 16) * 16, self.trie.capacity)
        distance = np.full((len(nodes), used), -1, dtype=np.int32)
        for row, (node, prefix) in enumerate(zip(nodes, prefixes, strict=True)):
            distance[row, prefix] = np.arange(node.depth, -1, -1)
            node.computed = True
        self.tokens_computed += len(nodes)
        tensor = partial(torch.as_tensor, device=self.model.device)
        columns: slice | torch.Tensor = slice(used)
        # Where most of the cache belongs to other sequences, copying the rest out is cheaper.
        if len(needed := np.flatnonzero(distance.max(axis=0) >= 0)) < used / 3:
            columns, distance = tensor(needed), np.ascontiguousarray(distance[:, needed])
        slots = tensor([node.slot for node in nodes])
        state = _Pass(self._cache, self.trie.capacity, slots, columns, tensor(distance), {})
        logits: torch.Tensor = self.model(
            input_ids=tensor([[node.token for node in nodes]]),
            position_ids=tensor([[node.depth for node in nodes]]),
            use_cache=False,
            logits_to_keep=tensor(keep),
            voirdire_pass=state,
        ).logits
        return logits[0]

    @torch.inference_mode()
    def _take_over_attention(self) -> None:
        """Switch to slot attention, and refuse a model whose output that would change."""
        tokens = list(range(100, 106))
        plain = self.model(input_ids=torch.tensor([tokens], device=self.model.device)).logits
        # Not in bfloat16, whose weights stay mapped from their file: a copy would double them.
        x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
        plain_cpu = self.model.device.type == "cpu" and self.model.dtype == torch.float32
        if plain_cpu and x86:
            _pack_weights(self.model)
        if self.model.dtype != torch.float32:
            self.model.get_output_embeddings().register_forward_hook(_unround_leaders)
        try:
            self.model.set_attn_implementation(ATTENTION)
            path: list[Node] = []
            other: list[Node] = []
            self.trie.extend(path, tokens[:-1])
            self.trie.extend(other, tokens[::-1])
            self.next_logprobs([other, path])
            self.trie.extend(path, tokens[-1:])
            ours = self.next_logprobs([other, path])[1].exp()
            self.trie.release(path)
            self.trie.release(other)
            gap = float((ours - plain[0, -1].float().softmax(-1)).abs().sum()) / 2
        except (TypeError, ValueError, RuntimeError, AttributeError, IndexError):
            gap = 1.0
        if not gap < (0.002 if self.model.dtype == torch.float32 else 0.15):
            cause = f"its {self.model.config.model_type} architecture would come out wrong"
            raise refusal(self.model.name_or_path, cause)
