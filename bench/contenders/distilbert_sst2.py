"""Scores a JSON list of texts from stdin. Prints the seconds taken, and each text's lean to positive."""

import json
import sys
import time

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

CHECKPOINT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
BATCH = 8


@torch.inference_mode()
def main() -> None:
    texts = json.load(sys.stdin)
    tokenizer = AutoTokenizer.from_pretrained(CHECKPOINT)
    model = AutoModelForSequenceClassification.from_pretrained(CHECKPOINT).to(torch.bfloat16).eval()
    start = time.perf_counter()
    ids = tokenizer(texts, truncation=True)["input_ids"]
    order = sorted(range(len(texts)), key=lambda text: len(ids[text]))
    leans = [0.0] * len(texts)
    for first in range(0, len(order), BATCH):
        batch = order[first : first + BATCH]
        logits = model(
            **tokenizer.pad({"input_ids": [ids[text] for text in batch]}, return_tensors="pt")
        ).logits
        for text, (negative, positive) in zip(batch, logits.tolist(), strict=True):
            leans[text] = positive - negative
    json.dump({"seconds": time.perf_counter() - start, "leans": leans}, sys.stdout)


main()
