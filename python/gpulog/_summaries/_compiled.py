"""A summary as one of PyTorch's operations, so that torch.compile keeps it in its graph."""

import functools
import os
from typing import Any

import torch
from torch._guards import TracingContext
from torch._higher_order_ops.effects import _EffectType, _register_effectful_op

from . import _launch

_library = torch.library.Library("gpulog", "DEF")
_library.define(
    "tensor(Tensor x, str name, str file, int line, bool values) -> ()",
    tags=[torch.Tag.flexible_layout],
)
_library.impl("tensor", lambda *all: _launch.log_torch(*all), "CompositeExplicitAutograd")
# It has no result. Only this keeps the compiler from dropping it, or from changing the order.
_register_effectful_op(torch.ops.gpulog.tensor.default, _EffectType.ORDERED)


@functools.cache
def _keep_order_in_inductor() -> None:
    """Inductor 2.11 files the order of effects under the names of buffers, and looks it up under
    those of operations. It may then log a layer before the one that feeds it."""
    from torch._inductor import ir, lowering
    from torch._inductor.virtualized import V

    def lower(*arguments: Any) -> None:
        ir.FallbackKernel.create(torch.ops.gpulog.tensor.default, *arguments)
        if previous := V.graph.effectful_ops.get(_EffectType.ORDERED):
            own = V.graph.operations[-1].get_operation_name()
            V.graph.additional_star_deps[own].add(previous.get_name())

    if torch.ops.higher_order.with_effects in lowering.lowerings:
        lowering.lowerings[torch.ops.gpulog.tensor.default] = lower


# It runs whenever the operation is traced. Inductor is too slow to import before that.
torch.library.register_fake("gpulog::tensor", lambda *_: _keep_order_in_inductor(), lib=_library)


def log_in_graph(x: Any, name: str, file: str, line: int, values: bool = False) -> None:
    torch.ops.gpulog.tensor(x.detach(), name, file, line, values)


def traced_line() -> tuple[str, int]:
    """The line that has called gpulog, in the code that is being compiled."""
    for frame in reversed(TracingContext.extract_stack()):
        if os.path.dirname(frame.filename) != os.path.dirname(__file__):
            return frame.filename, frame.lineno or 0
    return "", 0


torch.compiler.assume_constant_result(traced_line)
