"""Bi-IAN's default form in PyTorch, over padded batches. The benchmark times it, and the fixtures check it."""

import torch
from ac_bilstm import AcBiLstm, BiLstm, Convolution, Layout, Weights, linear
from torch import Tensor, nn

FARTHEST = 16
FADING = 10


def under(prefix: str, weights: Weights) -> Weights:
    return {name.removeprefix(prefix): value for name, value in weights.items() if name.startswith(prefix)}


def _weighted(shares: Tensor, states: Tensor) -> Tensor:
    return (shares.T[:, None] @ states.transpose(0, 1))[:, 0]


def _attend(scores: Tensor, states: Tensor, real: Tensor) -> Tensor:
    return _weighted(scores.masked_fill(~real, -torch.inf).softmax(0), states)


def _mean(chosen: Tensor, states: Tensor) -> Tensor:
    shares = chosen.to(states.dtype)
    return _weighted(shares / shares.sum(0), states)


class Interaction(nn.Module):
    def __init__(self, weights: Weights):
        super().__init__()
        self.queries = linear(weights["weight"])
        self.bias = nn.Parameter(weights["bias"].flatten().clone())

    def forward(self, states: Tensor, real: Tensor, other: Tensor) -> Tensor:
        scores = (states.transpose(0, 1) @ self.queries(other)[:, :, None])[:, :, 0].T
        return _attend((scores + self.bias).tanh(), states, real)


class BiIan(AcBiLstm):
    """Logits [mentions, C] from what `lay_out` returns."""

    def __init__(self, weights: Weights, layout: Layout = "packed", convolution: Convolution = "taps"):
        super().__init__(weights, layout, convolution)
        self.words = nn.Embedding.from_pretrained(
            nn.functional.pad(weights["embedding.weight"], (0, 0, 0, 1))
        )
        self.distances = nn.Embedding.from_pretrained(weights["distances.weight"])
        self.aspect_lstm = BiLstm(under("aspect.", weights), layout)
        self.sentence = Interaction(under("sentence.interaction.", weights))
        self.aspect = Interaction(under("aspect.interaction.", weights))

    def lay_out(self, mentions: list[dict]) -> tuple[Tensor, ...]:
        """The sentences and the aspects as `pad` gives them, and where each aspect starts."""
        names = [each["ids"][each["from"] : each["to"]] for each in mentions]
        starts = torch.tensor([each["from"] for each in mentions])
        return *self.pad([each["ids"] for each in mentions]), *self.pad(names), starts

    def forward(self, ids: Tensor, lengths: Tensor, names: Tensor, sizes: Tensor, starts: Tensor) -> Tensor:
        real, named = ids != self.padding, names != self.padding
        past_start = torch.arange(ids.shape[0], device=ids.device)[:, None] - starts
        distances = past_start.clamp(max=0) + (past_start - named.sum(0) + 1).clamp(min=0)
        placed = self.convolve(ids).relu() + self.distances(distances.clamp(-FARTHEST, FARTHEST) + FARTHEST)
        states = self.bilstm(placed, lengths)
        aspect = self.aspect_lstm(self.words(names), sizes)
        nearness = (distances.abs().to(states.dtype) / -FADING).exp() * (distances != 0)
        near = states * nearness[:, :, None]
        parts = [
            self.sentence(near, real, _mean(named, aspect)),
            self.aspect(aspect, named, _mean(real, near)),
            _attend(self.attention(states).tanh() @ self.context, states, real),
            _mean(distances == 0, states),
        ]
        return self.output(torch.cat(parts, 1))
