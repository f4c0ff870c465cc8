"""AC-BiLSTM in PyTorch, built from weights named as in sentishift's model file.

The test fixtures and the benchmark both use this definition. Its options are different ways to compute
the same function, because which is fastest depends on the machine and the precision.
"""

from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

Weights = dict[str, Tensor]

# How the BiLSTM treats texts of unequal length:
#   packed    a PackedSequence.
#   mirrored  two padded one-way LSTMs, the second over each text reversed within its own length.
#   padded    one padded BiLSTM. Its backward direction reads the padding, so it is exact only for
#             texts of equal length.
Layout = Literal["packed", "mirrored", "padded"]

# How the convolution is computed:
#   taps    one matrix product for all three taps, then a shifted sum.
#   conv1d  PyTorch's own convolution.
#   folded  the taps are looked up in a precomputed table. For scoring only.
Convolution = Literal["taps", "conv1d", "folded"]


def linear(weight: Tensor, bias: Tensor | None = None) -> nn.Linear:
    layer = nn.Linear(weight.shape[1], weight.shape[0], bias=bias is not None)
    layer.weight = nn.Parameter(weight.clone())
    if bias is not None:
        layer.bias = nn.Parameter(bias.flatten().clone())
    return layer


def _lstm(weights: Weights, directions: list[int]) -> nn.LSTM:
    inputs = weights["lstm.input"].chunk(2)
    recurrents = weights["lstm.recurrent"].chunk(2)
    biases = weights["lstm.bias"].flatten().chunk(2)
    lstm = nn.LSTM(
        inputs[0].shape[1], recurrents[0].shape[1], bidirectional=len(directions) == 2, dtype=inputs[0].dtype
    )
    for direction, (input_, recurrent, bias, second_bias) in zip(directions, lstm.all_weights, strict=True):
        input_.data.copy_(inputs[direction])
        recurrent.data.copy_(recurrents[direction])
        bias.data.copy_(biases[direction])
        second_bias.requires_grad_(False).zero_()  # The model has one bias where PyTorch has two.
    return lstm


class BiLstm(nn.Module):
    """[steps, texts, F] to [steps, texts, 2H]. Outputs beyond a text's length have no meaning."""

    def __init__(self, weights: Weights, layout: Layout):
        super().__init__()
        self.layout = layout
        groups = [[0], [1]] if layout == "mirrored" else [[0, 1]]
        self.lstms = nn.ModuleList(_lstm(weights, directions) for directions in groups)

    def forward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        if self.layout == "padded":
            return self.lstms[0](inputs)[0]
        if self.layout == "packed":
            # A batch that is already longest first is spared two reorderings.
            is_sorted = bool((lengths[:-1] >= lengths[1:]).all())
            packed = pack_padded_sequence(inputs, lengths, enforce_sorted=is_sorted)
            return pad_packed_sequence(self.lstms[0](packed)[0])[0]

        steps, texts = inputs.shape[:2]
        step = torch.arange(steps)[:, None]
        mirrored_step = torch.where(step < lengths, lengths - 1 - step, step)
        rows = (mirrored_step * texts + torch.arange(texts)).flatten()

        def mirror(values: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, rows).view(steps, texts, -1)

        return torch.cat([self.lstms[0](inputs)[0], mirror(self.lstms[1](mirror(inputs))[0])], 2)


class AcBiLstm(nn.Module):
    """Logits [texts, C] from what `pad` returns. Time comes first, which spares the LSTM a transpose."""

    def __init__(
        self,
        weights: Weights,
        layout: Layout = "packed",
        convolution: Convolution = "taps",
        sparse: bool = False,
    ):
        super().__init__()
        self.convolution = convolution
        table, taps = weights["embedding.weight"], weights["convolution.weight"]
        if convolution == "folded":
            table = table @ taps.T
        elif convolution == "conv1d":
            self.kernel = nn.Parameter(torch.stack(taps.chunk(3), 2))
        else:
            self.taps = linear(taps)
        # Padding reads an extra row of zeros, which is also what the convolution must see past an edge.
        self.padding = len(table)
        self.embedding = nn.Embedding.from_pretrained(
            functional.pad(table, (0, 0, 0, 1)), freeze=False, padding_idx=self.padding, sparse=sparse
        )
        self.convolution_bias = nn.Parameter(weights["convolution.bias"].flatten().clone())
        self.bilstm = BiLstm(weights, layout)
        self.attention = linear(weights["attention.weight"], weights["attention.bias"])
        self.context = nn.Parameter(weights["attention.context"].flatten().clone())
        self.output = linear(weights["output.weight"], weights["output.bias"])

    def pad(self, texts: list[list[int]]) -> tuple[Tensor, Tensor]:
        """Token ids [steps, texts] and the texts' lengths."""
        ids = pad_sequence([torch.tensor(text) for text in texts], padding_value=self.padding)
        return ids, torch.tensor([len(text) for text in texts])

    def lay_out(self, examples: list[dict]) -> tuple[Tensor, ...]:
        """The arguments of `forward`."""
        return self.pad([example["ids"] for example in examples])

    def convolve(self, ids: Tensor) -> Tensor:
        if self.convolution == "conv1d":
            channels_first = self.embedding(ids.T).transpose(1, 2)
            features = functional.conv1d(channels_first, self.kernel, self.convolution_bias, padding=1)
            return features.permute(2, 0, 1).contiguous()
        rows = self.embedding(functional.pad(ids, (0, 0, 1, 1), value=self.padding))
        previous, current, following = (rows if self.convolution == "folded" else self.taps(rows)).chunk(3, 2)
        return previous[:-2] + current[1:-1] + following[2:] + self.convolution_bias.to(current.dtype)

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        states = self.bilstm(self.convolve(ids).relu(), lengths)
        scores = self.attention(states).tanh() @ self.context
        shares = scores.masked_fill(ids == self.padding, -torch.inf).softmax(0)
        return self.output((shares.T[:, None] @ states.transpose(0, 1))[:, 0])
