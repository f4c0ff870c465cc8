"""Writes the values that the tests compare sentishift with: python scripts/pytorch/make_fixtures.py

Inputs are multiples of 1/64, which float32 holds exactly and JSON writes briefly. Results are computed in
float64 and rounded to nine digits, more than float32 can tell apart.
"""

import json
from pathlib import Path

import torch
from ac_bilstm import AcBiLstm, Weights
from torch import Tensor

FIXTURES = Path(__file__).parents[2] / "test" / "fixtures" / "pytorch"


def uniform(shape: list[int], limit: float) -> Tensor:
    return ((torch.rand(shape, dtype=torch.float64) * 2 - 1) * limit * 64).round() / 64


def flat(values: Tensor) -> list[float]:
    return [float(f"{value:.9g}") + 0.0 for value in values.flatten().tolist()]


def random_weights(
    words: int, embedding: int, filters: int, hidden: int, attention: int, classes: int
) -> Weights:
    return {
        "embedding.weight": uniform([words, embedding], 1),
        "convolution.weight": uniform([3 * filters, embedding], 0.7),
        "convolution.bias": uniform([1, filters], 0.5),
        "lstm.input": uniform([8 * hidden, filters], 1),
        "lstm.recurrent": uniform([8 * hidden, hidden], 0.5),
        "lstm.bias": uniform([1, 8 * hidden], 0.5),
        # Wide, so that attention is far from a plain mean and a mistake in it shows.
        "attention.weight": uniform([attention, 2 * hidden], 1),
        "attention.bias": uniform([1, attention], 0.5),
        "attention.context": uniform([1, attention], 3),
        "output.weight": uniform([classes, 2 * hidden], 1),
        "output.bias": uniform([1, classes], 0.5),
    }


def named_gradients(model: AcBiLstm) -> Weights:
    def both_directions(index: int) -> Tensor:
        return torch.cat([direction[index].grad for direction in model.bilstm.lstms[0].all_weights])

    return {
        "embedding.weight": model.embedding.weight.grad[: model.padding],
        "convolution.weight": model.taps.weight.grad,
        "convolution.bias": model.convolution_bias.grad,
        "lstm.input": both_directions(0),
        "lstm.recurrent": both_directions(1),
        "lstm.bias": both_directions(2),
        "attention.weight": model.attention.weight.grad,
        "attention.bias": model.attention.bias.grad,
        "attention.context": model.context.grad,
        "output.weight": model.output.weight.grad,
        "output.bias": model.output.bias.grad,
    }


def model_case(seed: int, texts: list[list[int]], labels: list[int], **sizes: int) -> dict:
    torch.manual_seed(seed)
    weights = random_weights(**sizes)
    model = AcBiLstm(weights)
    batch = model.pad(texts)
    logits = model(*batch)
    for layout, convolution in [("mirrored", "conv1d"), ("packed", "folded")]:
        torch.testing.assert_close(AcBiLstm(weights, layout, convolution)(*batch), logits)
    loss = torch.nn.functional.cross_entropy(logits, torch.tensor(labels))
    loss.backward()
    return {
        "weights": {
            name: {"shape": list(value.shape), "values": flat(value)} for name, value in weights.items()
        },
        "texts": texts,
        "labels": labels,
        "logits": flat(logits),
        "loss": flat(loss)[0],
        "gradients": {name: flat(value) for name, value in named_gradients(model).items()},
    }


def model_cases() -> list[dict]:
    return [
        model_case(
            1,
            [[3, 1, 4, 1, 5], [9], [2, 6, 5, 3, 5, 8, 9, 7, 9], [10, 10]],
            [0, 2, 1, 2],
            words=11,
            embedding=7,
            filters=5,
            hidden=6,
            attention=3,
            classes=3,
        ),
        model_case(
            2,
            [[0], [2, 7, 1, 8, 2, 8, 1, 8, 2, 8, 4, 5, 0], [6, 6, 6]],
            [1, 0, 1],
            words=9,
            embedding=5,
            filters=3,
            hidden=17,
            attention=5,
            classes=2,
        ),
    ]


def optimiser_run(
    start: Tensor, gradients: Tensor, optimiser: str, momentum: float, weight_decay: float, clip_norm: float
) -> dict:
    rate = 0.05
    values = start.clone().requires_grad_()
    if optimiser == "sgd":
        stepper = torch.optim.SGD([values], rate, momentum=momentum, weight_decay=weight_decay)
    else:
        stepper = torch.optim.Adam([values], rate, weight_decay=weight_decay)
    for gradient in gradients:
        values.grad = gradient.clone()
        if clip_norm:
            torch.nn.utils.clip_grad_norm_([values], clip_norm)
        stepper.step()
    return {
        "optimiser": optimiser,
        "rate": rate,
        "momentum": momentum,
        "weightDecay": weight_decay,
        "clipNorm": clip_norm,
        "end": flat(values),
    }


def optimiser_cases() -> dict:
    """A setting of 0 turns momentum, weight decay or clipping off."""
    torch.manual_seed(3)
    start = uniform([19], 1)
    # The gradients' norms fall on both sides of the clipping limit.
    gradients = torch.stack([uniform([19], limit) for limit in [1, 0.2, 3, 0.4, 2]])
    return {
        "start": flat(start),
        "gradients": [flat(gradient) for gradient in gradients],
        "runs": [
            optimiser_run(start, gradients, optimiser, momentum, weight_decay, clip_norm)
            for optimiser, momentum in [("sgd", 0), ("sgd", 0.9), ("adam", 0)]
            for weight_decay in [0, 0.1]
            for clip_norm in [0, 1.5]
        ],
    }


if __name__ == "__main__":
    FIXTURES.mkdir(parents=True, exist_ok=True)
    for name, content in [("ac-bilstm", model_cases()), ("optimisers", optimiser_cases())]:
        (FIXTURES / f"{name}.json").write_text(json.dumps(content, separators=(",", ":")) + "\n")
