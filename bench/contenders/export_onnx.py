"""Writes the graphs that onnxruntime.ts runs: export_onnx.py MODEL FOLDER PRECISION CONVOLUTION...

They are named LAYOUT-CONVOLUTION.onnx for the whole model, and LAYOUT-bilstm.onnx for that layer alone.
"""

import sys
from pathlib import Path

import torch
from model import AcBiLstm, BiIan, BiLstm, read_weights
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn

AXES = {
    "inputs": {0: "steps", 1: "texts"},
    "lengths": {0: "texts"},
    "names": {0: "name_steps", 1: "texts"},
    "sizes": {0: "texts"},
    "starts": {0: "texts"},
}
EXAMPLES = [{"ids": [0, 1, 2], "from": 0, "to": 1}, {"ids": [0, 1], "from": 0, "to": 2}]


class Probabilities(nn.Module):
    def __init__(self, model: AcBiLstm):
        super().__init__()
        self.model = model

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.model(*inputs).softmax(1)


def export(module: nn.Module, example: tuple[Tensor, ...], path: Path, precision: str) -> None:
    axes = dict(list(AXES.items())[: len(example)])
    torch.onnx.export(
        module.eval(),
        example,
        path,
        dynamo=False,
        opset_version=17,
        input_names=list(axes),
        output_names=["outputs"],
        dynamic_axes=axes,
    )
    if precision == "int8":
        quantize_dynamic(path, path, op_types_to_quantize=["MatMul", "LSTM"], weight_type=QuantType.QInt8)


def main(model_file: str, folder: str, precision: str, *convolutions: str) -> None:
    weights = read_weights(model_file)
    # A packed sequence becomes the LSTM operator's own sequence_lens, so no mirrored form is needed.
    for layout in ["packed", "padded"]:
        for convolution in convolutions:
            model = (BiIan if "distances.weight" in weights else AcBiLstm)(weights, layout, convolution)
            example = model.lay_out(EXAMPLES)
            export(Probabilities(model), example, Path(folder, f"{layout}-{convolution}.onnx"), precision)
        example = torch.zeros(3, 2, weights["lstm.input"].shape[1]), torch.tensor([3, 2])
        export(BiLstm(weights, layout), example, Path(folder, f"{layout}-bilstm.onnx"), precision)


if __name__ == "__main__":
    main(*sys.argv[1:])
