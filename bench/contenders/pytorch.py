"""The PyTorch contender."""

from collections.abc import Callable
from functools import partial

import torch
from model import AcBiLstm, BiIan, BiLstm, read_weights
from pytorch_bert import load_bert
from pytorch_kernels import KERNELS
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence, unpad_sequence
from worker import Step, Worker

ADAM_RATE = 1e-3
DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16, "int8": torch.float32}


def start_cuda() -> str:
    if not torch.cuda.is_available():
        raise RuntimeError(f"PyTorch {torch.__version__} sees no GPU")
    return f", cuDNN {torch.backends.cudnn.version()}, {torch.cuda.get_device_name()}"


class Contender(Worker):
    def open(self, setup: dict) -> str:
        # Before any thread starts, so that all inherit it: gradients fade to denormals along a long text.
        torch.set_flush_denormal(True)
        torch.backends.cudnn.benchmark = True
        # cuDNN would otherwise round fp32 products to TF32, which sentishift's fp32 does not.
        torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
        self.precision, _, self.form = setup["variant"].partition("-")
        self.folded = self.form == "folded"
        self.gpu_forms = setup["device"] == "cuda"
        self.device = "cpu" if setup["rehearsal"] else setup["device"]
        self.threads = setup["threads"]
        return f"PyTorch {torch.__version__}" + (start_cuda() if self.device == "cuda" else "")

    def staged(self, values: Tensor) -> Tensor:
        """Only from pinned memory does a copy to the card overlap with other work."""
        return values.pin_memory() if self.device == "cuda" else values

    def upload(self, values: Tensor) -> Tensor:
        return values.to(self.device, non_blocking=True)

    def wait(self) -> None:
        if self.device == "cuda":
            torch.cuda.synchronize()

    def to_bytes(self, output: Tensor) -> bytes:
        return output.detach().float().cpu().numpy().tobytes()

    def layouts(self) -> list[str]:
        if not self.gpu_forms:
            return ["padded", "mirrored", "packed"]
        # cuDNN's persistent LSTM takes only padded input. A mirrored one would run it twice in a row.
        return [self.form] if self.form in ("padded", "packed") else ["padded", "packed"]

    def choices(self, task: str) -> dict:
        choices = self.forms(task)
        return choices if self.gpu_forms else choices | {"threads": [self.threads, 1]}

    def forms(self, task: str) -> dict:
        if task == "mmd":
            return {"tile": [2048, 1024, "none"] if self.gpu_forms else [512, 256, 1024, 2048, "none"]}
        if task == "tree":
            return {}
        if task == "similarity-head":
            return {"product": ["rows", "columns"]}
        if task == "similarity-model":
            return {"convolution": ["taps", "conv1d"]}
        if task == "encode" and self.gpu_forms:
            return {"padding": ["masked", "none"], "batchTokens": [32_768, 4096]}
        if task == "encode":
            return {"padding": ["none"], "batchTokens": [1024, 4096]}
        choices = {"layout": self.layouts()}
        if task in ("score", "aspects", "train"):
            choices["convolution"] = ["folded"] if self.folded else ["taps", "conv1d"]
        if task == "train":
            choices["embedding"] = ["dense", "sparse"]
            if self.precision == "bf16":
                choices["weights"] = ["fp32", "bf16"]
            elif self.precision == "fp16":
                # Adam's epsilon is zero in fp16.
                choices["weights"] = ["fp32"]
        elif self.gpu_forms:
            choices["batchTokens"] = [131_072, 32_768, 65_536, 524_288]
        else:
            choices["batchTokens"] = [4096, 1024, 2048, 8192]
        return choices

    def prepare(self, job: dict) -> str:
        task, settings = job["task"], job["settings"]
        torch.set_num_threads(settings.get("threads", 1))
        torch.set_grad_enabled(task in ("train", "bilstm-backward", "similarity-model"))
        self.dtype = DTYPES[settings.get("weights", self.precision)]
        if task == "encode":
            self.steps = [self.encode(job["model"], batch, settings) for batch in job["batches"]]
            return self.precision
        self.weights = read_weights(job["model"])
        if task in KERNELS:
            self.steps = [KERNELS[task](self.weights, settings, self.device, self.dtype)]
            return self.precision
        tasks = {"score": self.score, "train": self.train, "similarity-model": self.similarity}
        tasks["aspects"] = partial(self.score, network=BiIan)
        step_for = tasks.get(task, self.bilstm)(settings)
        self.steps = [step_for(batch) for batch in job["batches"]]
        return self.precision

    def score(self, settings: dict, network: type[AcBiLstm] = AcBiLstm) -> Callable[[list], Step]:
        model = network(self.weights, settings["layout"], settings["convolution"])
        model.to(self.device, self.dtype).eval()
        if self.precision == "int8":
            model = torch.ao.quantization.quantize_dynamic(model, {nn.Linear, nn.LSTM})

        def step_for(batch: list) -> Step:
            inputs = [self.staged(each) for each in model.lay_out(batch)]

            @torch.inference_mode()
            def run() -> Tensor:
                # Every second one is of lengths, which the LSTM wants on the host.
                placed = [each if i % 2 else self.upload(each) for i, each in enumerate(inputs)]
                return model(*placed).float().softmax(1).to("cpu", non_blocking=True)

            return Step(run)

        return step_for

    def train(self, settings: dict) -> Callable[[list], Step]:
        sparse = settings["embedding"] == "sparse"
        model = AcBiLstm(self.weights, settings["layout"], settings["convolution"], sparse)
        model.to(self.device, self.dtype)
        table = model.embedding.weight
        dense = [each for each in model.parameters() if each.requires_grad and not (sparse and each is table)]
        optimisers = [torch.optim.Adam(dense, ADAM_RATE, fused=True)]
        if sparse:
            optimisers.append(torch.optim.SparseAdam([table], ADAM_RATE))
        mixed = settings.get("weights") == "fp32"
        narrow = torch.float16 if self.precision == "fp16" else torch.bfloat16

        def step_for(batch: list) -> Step:
            ids, lengths = model.pad([example["ids"] for example in batch])
            ids = self.staged(ids)
            labels = self.staged(torch.tensor([example["label"] for example in batch]))

            def run() -> Tensor:
                model.zero_grad()
                with torch.autocast(self.device, narrow, enabled=mixed):
                    logits = model(self.upload(ids), lengths).float()
                    loss = nn.functional.cross_entropy(logits, self.upload(labels))
                loss.backward()
                for optimiser in optimisers:
                    optimiser.step()
                return loss.detach().to("cpu", non_blocking=True)

            return Step(run)

        return step_for

    def bilstm(self, settings: dict) -> Callable[[list], Step]:
        layer = BiLstm(self.weights, settings["layout"]).to(self.device, self.dtype)
        # In training mode, cuDNN saves every gate even when no gradient is wanted.
        layer.train(torch.is_grad_enabled())
        table = self.weights["embedding.weight"][:, : self.weights["lstm.input"].shape[1]].to(self.dtype)
        width = 2 * self.weights["lstm.recurrent"].shape[1]

        def step_for(batch: list) -> Step:
            inputs = pad_sequence([table[example["ids"]] for example in batch]).to(self.device)
            lengths = torch.tensor([len(example["ids"]) for example in batch])

            def unpad(values: Tensor) -> Tensor:
                return torch.cat(unpad_sequence(values.detach().cpu(), lengths))

            if not torch.is_grad_enabled():
                return Step(torch.inference_mode()(lambda: layer(inputs, lengths)), unpad)
            ones = pad_sequence([torch.ones(length, width, dtype=self.dtype) for length in lengths])
            ones = ones.to(self.device)
            wanted = [inputs.requires_grad_(), *(each for each in layer.parameters() if each.requires_grad)]
            return Step(lambda: torch.autograd.grad(layer(inputs, lengths), wanted, ones)[0], unpad)

        return step_for

    def similarity(self, settings: dict) -> Callable[[list], Step]:
        """One backward pass a text. vmap has no rule for the fused LSTM, and is far slower without it."""
        # A text by itself has no padding, so this layout is exact.
        model, direction = (
            AcBiLstm(self.weights, "padded", settings["convolution"], sparse=True).to(self.device)
            for _ in range(2)
        )
        model.to(self.dtype)

        def dense(network: AcBiLstm) -> list[Tensor]:
            table = network.embedding.weight
            return [each for each in network.parameters() if each.requires_grad and each is not table]

        wanted = [model.embedding.weight, *dense(model)]
        table_direction = direction.embedding.weight.detach()
        dense_direction = nn.utils.parameters_to_vector(dense(direction)).detach()

        def compare(ids: Tensor, lengths: Tensor, label: Tensor) -> Tensor:
            loss = nn.functional.cross_entropy(model(self.upload(ids), lengths).float(), self.upload(label))
            table, *others = torch.autograd.grad(loss, wanted)
            table = table.float().coalesce()
            rows, rest = table.values().flatten(), torch.cat([each.flatten() for each in others]).float()
            dot = rows @ table_direction[table.indices()[0]].flatten() + rest @ dense_direction
            return torch.stack([dot, rows @ rows + rest @ rest])

        def step_for(batch: list) -> Step:
            texts = []
            for example in batch:
                ids, lengths = model.pad([example["ids"]])
                texts.append((self.staged(ids), lengths, self.staged(torch.tensor([example["label"]]))))
            return Step(lambda: torch.stack([compare(*text) for text in texts], 1))

        return step_for

    def encode(self, folder: str, batch: list, settings: dict) -> Step:
        model = load_bert(folder, self.device, self.dtype, quantised=self.precision == "int8")
        ids, layout = model.lay_out([example["ids"] for example in batch], settings["padding"])
        ids = self.staged(ids)
        run = torch.inference_mode()(lambda: model(self.upload(ids), layout))
        return Step(run, lambda states: states if layout.mask is None else states[layout.mask.flatten()])


if __name__ == "__main__":
    Contender().serve()
