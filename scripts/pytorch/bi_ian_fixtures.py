"""Writes test/fixtures/pytorch/bi-ian.json: each form's logits and gradients, a mention at a time, in float64."""

import json
from math import exp

import torch
from ac_bilstm import Weights
from bi_ian import FADING, FARTHEST, BiIan, under
from make_fixtures import FIXTURES, flat, uniform
from torch import Tensor, nn

WORDS, EMBEDDING, HIDDEN, CLASSES = 9, 5, 3, 3
MENTIONS = [
    {"ids": [3, 1, 4, 1, 5], "from": 1, "to": 3},
    {"ids": [7], "from": 0, "to": 1},
    {"ids": [(3 * i) % WORDS for i in range(21)], "from": 19, "to": 20},
    {"ids": [2, 6, 5, 3], "from": 0, "to": 3},
]
LABELS = [0, 2, 1, 2]


def random_weights(form: str, filters: int) -> Weights:
    inputs, width = filters or EMBEDDING, HIDDEN if form == "ian" else 2 * HIDDEN
    shapes = {"embedding.weight": [WORDS, EMBEDDING]}
    if filters:
        shapes |= {"convolution.weight": [3 * filters, EMBEDDING], "convolution.bias": [1, filters]}
    for name, size in [("lstm", inputs), ("aspect.lstm", EMBEDDING)][: 1 if form == "bilstm" else 2]:
        shapes |= {f"{name}.input": [8 * HIDDEN, size], f"{name}.recurrent": [8 * HIDDEN, HIDDEN]}
        shapes[f"{name}.bias"] = [1, 8 * HIDDEN]
    for side in [] if form == "bilstm" else ["sentence", "aspect"]:
        shapes |= {f"{side}.interaction.weight": [width, width], f"{side}.interaction.bias": [1, 1]}
    if form == "positional":
        shapes |= {"distances.weight": [2 * FARTHEST + 1, inputs], "attention.weight": [HIDDEN, width]}
        shapes |= {"attention.bias": [1, HIDDEN], "attention.context": [1, HIDDEN]}
    parts = {"positional": 4, "bilstm": 1}.get(form, 2)
    shapes |= {"output.weight": [CLASSES, parts * width], "output.bias": [1, CLASSES]}
    # Wide interactions keep attention far from a plain mean, so that a mistake in it shows.
    return {
        name: uniform(shape, 4 if name.endswith("interaction.weight") else 1).requires_grad_()
        for name, shape in shapes.items()
    }


def bilstm(weights: Weights, x: Tensor) -> Tensor:
    values = {}
    for d, suffix in enumerate(["l0", "l0_reverse"]):
        values[f"weight_ih_{suffix}"] = weights["input"].chunk(2)[d]
        values[f"weight_hh_{suffix}"] = weights["recurrent"].chunk(2)[d]
        values[f"bias_ih_{suffix}"] = weights["bias"][0].chunk(2)[d]
        values[f"bias_hh_{suffix}"] = torch.zeros(4 * HIDDEN, dtype=x.dtype)
    layer = nn.LSTM(x.shape[1], HIDDEN, bidirectional=True, dtype=x.dtype)
    return torch.func.functional_call(layer, values, (x,))[0]


def logits_of(form: str, w: Weights, mention: dict) -> Tensor:
    start, end = mention["from"], mention["to"]
    x = vectors = w["embedding.weight"][mention["ids"]]
    if "convolution.weight" in w:
        kernel = torch.stack(w["convolution.weight"].chunk(3), 2)
        x = nn.functional.conv1d(x.T, kernel, w["convolution.bias"][0], padding=1).T.relu()
    distances = [i - start if i < start else max(i - end + 1, 0) for i in range(len(x))]
    if form == "positional":
        x = x + w["distances.weight"][[FARTHEST + max(-FARTHEST, min(d, FARTHEST)) for d in distances]]
    states = bilstm(under("lstm.", w), x)

    def classify(*parts: Tensor) -> Tensor:
        return w["output.weight"] @ torch.cat(parts) + w["output.bias"][0]

    def interact(side: str, own: Tensor, other: Tensor) -> Tensor:
        scores = own @ w[f"{side}.interaction.weight"] @ other.mean(0) + w[f"{side}.interaction.bias"][0]
        return scores.tanh().softmax(0) @ own

    if form == "bilstm":
        return classify(states.mean(0))
    aspect = bilstm(under("aspect.lstm.", w), vectors[start:end])
    if form == "ian":
        states, aspect = states[:, :HIDDEN], aspect[:, :HIDDEN]
    if form != "positional":
        return classify(interact("sentence", states, aspect), interact("aspect", aspect, states)).tanh()
    near = states * x.new_tensor([exp(-abs(d) / FADING) if d else 0 for d in distances])[:, None]
    scores = (states @ w["attention.weight"].T + w["attention.bias"]).tanh() @ w["attention.context"][0]
    pooled = scores.softmax(0) @ states
    return classify(
        interact("sentence", near, aspect),
        interact("aspect", aspect, near),
        pooled,
        states[start:end].mean(0),
    )


def case(form: str, filters: int = 0) -> dict:
    weights = random_weights(form, filters)
    logits = torch.stack([logits_of(form, weights, mention) for mention in MENTIONS])
    if filters:
        for layout, convolution in [("packed", "taps"), ("mirrored", "conv1d")]:
            batched = BiIan({name: value.detach() for name, value in weights.items()}, layout, convolution)
            torch.testing.assert_close(batched(*batched.lay_out(MENTIONS)), logits)
    nn.functional.cross_entropy(logits, torch.tensor(LABELS)).backward()
    return {
        "form": form,
        "sizes": {"embedding": EMBEDDING, "filters": filters, "hidden": HIDDEN},
        "weights": {
            name: {"shape": list(each.shape), "values": flat(each)} for name, each in weights.items()
        },
        "logits": flat(logits),
        "gradients": {name: flat(each.grad) for name, each in weights.items()},
    }


if __name__ == "__main__":
    torch.manual_seed(4)
    cases = [case("positional", 4), case("positional"), case("plain"), case("ian"), case("bilstm")]
    content = {"words": WORDS, "mentions": MENTIONS, "labels": LABELS, "cases": cases}
    (FIXTURES / "bi-ian.json").write_text(json.dumps(content, separators=(",", ":")) + "\n")
