"""The PyTorch contender. It answers the requests of ../worker.ts, under the contract of ../contract.ts."""

import json
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

import torch
from model import AcBiLstm, BiLstm, read_weights
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence, unpad_sequence

ADAM_RATE = 1e-3


@dataclass
class Step:
    """The work on one batch, and how to turn its result into the output that is checked."""

    run: Callable[[], Tensor]
    output: Callable[[Tensor], Tensor] = lambda result: result


class Contender:
    def open(self, setup: dict) -> str:
        # Before any thread starts, so that all inherit it: gradients fade to denormals along a long text.
        torch.set_flush_denormal(True)
        self.precision, _, folded = setup["variant"].partition("-")
        self.folded = bool(folded)
        self.threads = setup["threads"]
        self.weights = read_weights(setup["model"])
        return f"PyTorch {torch.__version__}"

    def choices(self, task: str) -> dict | None:
        if task != "score" and (self.folded or self.precision == "int8"):
            return None
        choices = {"layout": ["padded", "mirrored", "packed"]}
        if task in ("score", "train"):
            choices["convolution"] = ["folded"] if self.folded else ["taps", "conv1d"]
        if task == "train":
            choices["embedding"] = ["dense", "sparse"]
            if self.precision == "bf16":
                choices["weights"] = ["fp32", "bf16"]
        else:
            choices["batchTokens"] = [4096, 1024, 2048, 8192]
        return choices | {"threads": [self.threads, 1]}

    def prepare(self, job: dict) -> str:
        task, settings = job["task"], job["settings"]
        torch.set_num_threads(settings["threads"])
        torch.set_grad_enabled(task in ("train", "bilstm-backward"))
        self.dtype = torch.bfloat16 if settings.get("weights", self.precision) == "bf16" else torch.float32
        step_for = {"score": self.score, "train": self.train}.get(task, self.bilstm)(settings)
        self.steps = [step_for(batch) for batch in job["batches"]]
        return self.precision

    def score(self, settings: dict) -> Callable[[list], Step]:
        model = AcBiLstm(self.weights, settings["layout"], settings["convolution"]).to(self.dtype).eval()
        if self.precision == "int8":
            model = torch.ao.quantization.quantize_dynamic(model, {nn.Linear, nn.LSTM})

        def step_for(batch: list) -> Step:
            inputs = model.pad([example["ids"] for example in batch])
            return Step(torch.inference_mode()(lambda: model(*inputs).float().softmax(1)))

        return step_for

    def train(self, settings: dict) -> Callable[[list], Step]:
        sparse = settings["embedding"] == "sparse"
        model = AcBiLstm(self.weights, settings["layout"], settings["convolution"], sparse).to(self.dtype)
        table = model.embedding.weight
        dense = [each for each in model.parameters() if each.requires_grad and not (sparse and each is table)]
        optimisers = [torch.optim.Adam(dense, ADAM_RATE, fused=True)]
        if sparse:
            optimisers.append(torch.optim.SparseAdam([table], ADAM_RATE))
        mixed = settings.get("weights") == "fp32"

        def step_for(batch: list) -> Step:
            inputs = model.pad([example["ids"] for example in batch])
            labels = torch.tensor([example["label"] for example in batch])

            def run() -> Tensor:
                model.zero_grad()
                with torch.autocast("cpu", torch.bfloat16, enabled=mixed):
                    loss = nn.functional.cross_entropy(model(*inputs).float(), labels)
                loss.backward()
                for optimiser in optimisers:
                    optimiser.step()
                return loss

            return Step(run)

        return step_for

    def bilstm(self, settings: dict) -> Callable[[list], Step]:
        layer = BiLstm(self.weights, settings["layout"]).to(self.dtype)
        table = self.weights["embedding.weight"][:, : self.weights["lstm.input"].shape[1]].to(self.dtype)
        width = 2 * self.weights["lstm.recurrent"].shape[1]

        def step_for(batch: list) -> Step:
            inputs = pad_sequence([table[example["ids"]] for example in batch])
            lengths = torch.tensor([len(example["ids"]) for example in batch])

            def unpad(values: Tensor) -> Tensor:
                return torch.cat(unpad_sequence(values.detach(), lengths))

            if not torch.is_grad_enabled():
                return Step(torch.inference_mode()(lambda: layer(inputs, lengths)), unpad)
            ones = pad_sequence([torch.ones(length, width, dtype=self.dtype) for length in lengths])
            wanted = [inputs.requires_grad_(), *(each for each in layer.parameters() if each.requires_grad)]
            return Step(lambda: torch.autograd.grad(layer(inputs, lengths), wanted, ones)[0], unpad)

        return step_for

    def output(self, request: dict) -> None:
        with open(request["file"], "wb") as file:
            for batch in request["batches"]:
                step = self.steps[batch]
                file.write(step.output(step.run()).detach().float().numpy().tobytes())

    def time(self, at_least: float) -> float:
        start = time.perf_counter()
        for passes in count(1):
            for step in self.steps:
                step.run()
            elapsed = 1000 * (time.perf_counter() - start)
            if elapsed >= at_least:
                return elapsed / passes


if __name__ == "__main__":
    contender = Contender()
    with open(3, "w") as replies:
        for line in sys.stdin:
            name, argument = json.loads(line)
            try:
                reply = {"result": getattr(contender, name)(argument)}
            except Exception as error:  # noqa: BLE001 (a form that fails is reported, and the next is tried)
                reply = {"error": f"{type(error).__name__}: {error}"}
            print(json.dumps(reply), file=replies, flush=True)
