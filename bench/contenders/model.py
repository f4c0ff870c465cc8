"""Gives the Python files here the PyTorch model that the test fixtures come from."""

import sys
from pathlib import Path

from safetensors.torch import load_file as read_weights

sys.path.append(str(Path(__file__).parents[2] / "scripts" / "pytorch"))

from ac_bilstm import AcBiLstm, BiLstm
from bi_ian import BiIan

__all__ = ["AcBiLstm", "BiIan", "BiLstm", "read_weights"]
