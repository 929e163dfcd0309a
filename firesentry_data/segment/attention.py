"""SAM2's memory attention on transformers' weights, for any input size and with less arithmetic.

Memories are 64 wide and values 256. Attention weights sum to one, so the memories are averaged first and projected
after, which gives the same result for about 60% of the work.
"""

from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

_ROPE_THETA = 10_000.0
_CPU_QUERIES = 256  # keeps a block of attention weights within the processor's cache


@cache
def _rotations(side: int, width: int, device: torch.device) -> Tensor:
    """Axial rotary position codes for a square of tokens, as complex numbers of shape (side², width / 2)."""
    rates = _ROPE_THETA ** -(torch.arange(0, width, 4) / width)
    index = torch.arange(side * side)
    angles = torch.cat([torch.outer(index % side, rates), torch.outer(index // side, rates)], dim=1)
    return torch.polar(torch.ones_like(angles), angles).to(device)


def _rotate(tokens: Tensor, rotations: Tensor) -> Tensor:
    """Apply the codes to (frames × side², width) tokens."""
    pairs = torch.view_as_complex(tokens.float().reshape(-1, *rotations.shape, 2))
    return torch.view_as_real(pairs * rotations).reshape(tokens.shape).to(tokens.dtype)


def _attend(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    if queries.is_cuda:
        return F.scaled_dot_product_attention(queries[None, None], keys[None, None], values[None, None])[0, 0]
    blocks = (queries * queries.shape[1] ** -0.5).split(_CPU_QUERIES)
    return torch.cat([(block @ keys.T).softmax(1) @ values for block in blocks])


def attend_to_memory(module: Any, tokens: Tensor, side: int, memory: Tensor, places: Tensor, spatial: int) -> Tensor:
    """Condition a frame's (side², 256) tokens on one object's memory.

    `memory` and its position codes `places` are (n, 64). The first `spatial` rows are whole frames; the rest are object
    pointers, which have no place in the picture.
    """
    rotations = _rotations(side, tokens.shape[1], tokens.device)
    placed = memory + places
    for layer in module.layers:
        own, normed = layer.self_attn, layer.layer_norm1(tokens)
        queries, keys = _rotate(own.q_proj(normed), rotations), _rotate(own.k_proj(normed), rotations)
        tokens = tokens + own.o_proj(_attend(queries, keys, own.v_proj(normed)))

        cross = layer.cross_attn_image
        queries, keys = _rotate(cross.q_proj(layer.layer_norm2(tokens)), rotations), cross.k_proj(placed)
        keys[:spatial] = _rotate(keys[:spatial], rotations)
        tokens = tokens + cross.o_proj(cross.v_proj(_attend(queries, keys, memory)))

        tokens = tokens + layer.linear2(layer.activation(layer.linear1(layer.layer_norm3(tokens))))
    return module.layer_norm(tokens)
