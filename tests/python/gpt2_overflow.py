"""Trains a GPT-2 with random weights, one of whose layers overflows from step 37 on.

usage: gpt2_overflow.py eager|compiled|reduce-overhead|graph|checkpointed [LAYERS]"""

import sys

import torch
import transformers

import gpulog

way, layers = sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 12
device = "cuda" if torch.cuda.is_available() else "cpu"
config = transformers.GPT2Config(
    n_layer=layers,
    n_embd=128,
    n_head=2,
    vocab_size=512,
    use_cache=False,
    bos_token_id=0,
    eos_token_id=0,
)
model = transformers.GPT2LMHeadModel(config).to(device)
model.loss_type = "ForCausalLM"  # or it logs a warning, which cannot be compiled
optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
ids = torch.randint(config.vocab_size, (2, 64), device=device)
# With a mask of its own, the model never asks the GPU whether it needs one.
mask = torch.ones(64, 64, dtype=torch.bool, device=device).tril()[None, None]

gpulog.watch(model)

run = model
if way in ("compiled", "reduce-overhead"):
    run = torch.compile(model, fullgraph=True, mode=None if way == "compiled" else way)
if way == "checkpointed":
    model.gradient_checkpointing_enable()


def train():
    optimizer.zero_grad()
    with torch.autocast(device, torch.float16, cache_enabled=False):
        loss = run(input_ids=ids, attention_mask=mask, labels=ids).loss
    loss.backward()
    optimizer.step()


graph = None
if way == "graph":
    torch.cuda.synchronize()
with torch.cuda.stream(torch.cuda.Stream() if way == "graph" else None):
    for step in range(40):
        if way == "graph" and step == 3:
            with torch.cuda.graph(
                graph := torch.cuda.CUDAGraph(), stream=torch.cuda.current_stream()
            ):
                train()
        if step == 37:
            model.transformer.h[layers // 2].mlp.c_fc.weight.detach().mul_(3e5)
        graph.replay() if graph else train()
