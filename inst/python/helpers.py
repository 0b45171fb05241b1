"""What quadtorch has and PyTorch lacks. write_pytorch() copies the definitions that a model needs into its file.

A function has the name and the parameters of the op that it stands for. Two blank lines end a definition.
"""

import math

import torch
import torch.nn.functional as F
from torch import nn


def positions_in(x):
    return torch.arange(x.numel(), device=x.device).view(x.shape)


def causal_mask(query, key, dim):
    """Hides from each query the keys that come after it."""
    return torch.ones(query.size(dim), key.size(dim), dtype=torch.bool, device=query.device).triu(1)


def gamma(x):
    return torch.lgamma(x).exp() * torch.where((x < 0) & (x.floor() % 2 == 1), -1, 1)


def trigamma(x):
    return torch.polygamma(1, x)


def betaln(a, b):
    """The terms cancel, so they are taken in float64."""
    x, y = a.double(), b.double()
    return (x.lgamma() + y.lgamma() - (x + y).lgamma()).to(torch.result_type(a + b, 1.0))


def cummax(x):
    return x.flatten().cummax(0).values


def cummin(x):
    return x.flatten().cummin(0).values


def solve(a, b, tol):
    return torch.linalg.inv(a) if b is None else torch.linalg.solve(a, b)


def mirrored_lower(x):
    return x.tril() + x.tril(-1).mH


def scaled_cosine(input, weight):
    return torch.cos(input) * weight


def kan(input, phis, amplitudes, ks):
    """Sums amplitudes[o, i, k] * cos(ks[k] * input[i] + phis[o, i, k]) over i and k."""
    angles = (input.unsqueeze(-1) * ks).flatten(-2)
    cosines = F.linear(angles.cos(), (amplitudes * phis.cos()).flatten(1))
    return cosines - F.linear(angles.sin(), (amplitudes * phis.sin()).flatten(1))


def bspline_basis(input, knots, degree=3):
    """The value of each B-spline on these knots, along a new last dim, by the recursion of Cox and de Boor."""
    x, starts, ends, last = input.unsqueeze(-1), knots[..., :-1], knots[..., 1:], knots[..., -1:]
    holds = (x >= starts) & ((x < ends) | (x == last) & (ends == last) & (starts < ends))
    x = torch.where((x < knots[..., :1]) | (x > last), last, x)
    basis = torch.where(x.isnan(), x, holds.to(x.dtype))
    for k in range(1, degree + 1):
        low, high = knots[..., :-k], knots[..., k:]
        scaled = basis / torch.where(low == high, 1, high - low)
        basis = ((x - low) * scaled)[..., :-1] + ((high - x) * scaled)[..., 1:]
    return basis


class CosineKAN(nn.Module):
    """A Kolmogorov-Arnold layer of cosines. Its tensors are set from outside."""

    def forward(self, input):
        return kan(input, self.phis, self.amplitudes, self.ks)


class SplineKAN(nn.Module):
    """A Kolmogorov-Arnold layer of B-splines. Its tensors are set from outside."""

    def __init__(self, degree):
        super().__init__()
        self.degree = degree

    def forward(self, input):
        basis = bspline_basis(input, self.knots, self.degree).flatten(-2)
        splines = F.linear(basis, (self.spline_weight.unsqueeze(-1) * self.coefficients).flatten(1))
        return F.linear(F.silu(input), self.base_weight) + splines


class PrunedAttention(nn.MultiheadAttention):
    """Attention whose heads together are narrower than its input. Its weights are replaced from outside."""

    def __init__(self, embed_dim, num_heads, **options):
        super().__init__(embed_dim, 1, **options)
        self.num_heads = num_heads

    def forward(
        self,
        query,
        key,
        value,
        key_padding_mask=None,
        need_weights=True,
        attn_mask=None,
        average_attn_weights=True,
        is_causal=False,
    ):
        batched = query.dim() == 3
        inputs = [x.transpose(0, 1) if batched and not self.batch_first else x for x in (query, key, value)]
        separate = self.q_proj_weight, self.k_proj_weight, self.v_proj_weight
        matrices = separate if self.in_proj_weight is None else self.in_proj_weight.chunk(3)
        biases = [None] * 3 if self.in_proj_bias is None else self.in_proj_bias.chunk(3)
        q, k, v = (F.linear(x if batched else x[None], *rest) for x, *rest in zip(inputs, matrices, biases))
        if self.bias_k is not None:
            k = torch.cat([k, self.bias_k.expand(k.size(0), 1, -1)], 1)
            v = torch.cat([v, self.bias_v.expand(v.size(0), 1, -1)], 1)
        if self.add_zero_attn:
            k, v = F.pad(k, (0, 0, 0, 1)), F.pad(v, (0, 0, 0, 1))
        q, k, v = (x.unflatten(2, (self.num_heads, -1)).transpose(1, 2) for x in (q, k, v))

        def added(mask):
            if not mask.is_floating_point():
                mask = torch.zeros_like(mask, dtype=q.dtype).masked_fill(mask.bool(), -math.inf)
            return F.pad(mask, (0, k.size(2) - mask.size(-1)))

        mask = None
        if attn_mask is not None:
            mask = added(attn_mask if attn_mask.dim() == 2 else attn_mask.unflatten(0, (-1, self.num_heads)))
        if key_padding_mask is not None:
            padding = added(key_padding_mask)[..., None, None, :]
            mask = padding if mask is None else mask + padding
        dropout = self.dropout if self.training else 0.0
        if need_weights:
            scores = q @ k.mT / math.sqrt(q.size(-1))
            shares = F.dropout((scores if mask is None else scores + mask).softmax(-1), dropout)
            output = shares @ v
            shares = shares.mean(1) if average_attn_weights else shares
        else:
            output, shares = F.scaled_dot_product_attention(q, k, v, mask, dropout), None
        output = self.out_proj(output.transpose(1, 2).flatten(2))
        if not batched:
            return output[0], None if shares is None else shares[0]
        return output if self.batch_first else output.transpose(0, 1), shares
