"""A training loop of small kernels that print nothing, so that any cost of a launch shows."""

import time

import torch
from torch import nn

layers = [nn.Conv2d(3, 8, 3), nn.ReLU(), nn.Flatten(), nn.Linear(8 * 14 * 14, 64), nn.LayerNorm(64)]
model = nn.Sequential(*layers, nn.Linear(64, 10)).cuda()
optimizer = torch.optim.Adam(model.parameters())
images = torch.randn(32, 3, 16, 16, device="cuda")
labels = torch.randint(10, (32,), device="cuda")


def timed_step() -> float:
    start = time.perf_counter()
    optimizer.zero_grad()
    loss = nn.functional.cross_entropy(model(images), labels)
    loss.backward()
    optimizer.step()
    loss.item()
    return time.perf_counter() - start


timed_step()
print("first_step_ended", time.time())
print("step", sorted(timed_step() for _ in range(1000))[500])
