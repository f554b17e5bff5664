"""The hooks of `gpulog.watch`. They pass over any tensor that cannot be logged."""

import contextlib
import functools
import inspect
import os
import sys
from collections import OrderedDict
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch._C._dynamo.eval_frame import set_code_exec_strategy
from torch._dynamo.types import FrameAction, FrameExecStrategy
from torch._subclasses.fake_tensor import FakeTensor
from torch._subclasses.functional_tensor import FunctionalTensor
from torch.utils._python_dispatch import TorchDispatchMode

from . import _compiled, _launch

Place = tuple[str, int]


def _tensors_in(value: Any, name: str) -> Iterator[tuple[Any, str]]:
    if isinstance(value, torch.Tensor):
        if _launch.on_gpu(value):
            yield value, name
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _tensors_in(item, f"{name}.{key}")
    elif isinstance(value, (tuple, list)):
        for index, item in enumerate(value):
            yield from _tensors_in(item, f"{name}[{index}]" if index else name)
    elif value is not None:  # torch.compile cannot ask about None's attributes
        for field in getattr(value, "__dataclass_fields__", ()):
            yield from _tensors_in(getattr(value, field, None), f"{name}.{field}")


def _log(name: str, file: str, line: int, x: Any) -> None:
    if x is None:  # a gradient that is not defined
        return
    if type(x) is not torch.Tensor:
        x = getattr(x, "_local_tensor", x)  # a DTensor's shard
        if isinstance(x, (FakeTensor, FunctionalTensor)):  # it is being compiled
            if _launch.fits(x):
                _compiled.log_in_graph(x, name, file, line)
            return
    if _launch.can_log(x):
        _launch.log_torch(x, name, file, line)


# ---- Modules ----


def _hook_base(x: Any, log: Callable[[Any], None]) -> Callable[[Any], None]:
    """A later change in place takes a view's node out of the graph, with its hooks. The base's
    node stays, so it logs the view's part of its gradient unless the returned hook has run."""
    base, has_run = x._base, False
    index, start = base.output_nr, x.storage_offset() - base.storage_offset()
    shape, strides = x.shape, x.stride()

    def on_view(gradient: Any) -> None:
        nonlocal has_run
        has_run = True
        log(gradient)

    def on_base(gradients: Any) -> None:
        nonlocal has_run
        if not has_run and gradients[index] is not None:
            whole = gradients[index].contiguous()
            log(whole.as_strided(shape, strides, whole.storage_offset() + start))
        has_run = False

    # as_strided suits neither another layout or type, nor a DTensor.
    if base.is_contiguous() and base.dtype == x.dtype and not hasattr(x, "_local_tensor"):
        base.grad_fn.register_prehook(on_base)
    return on_view


def _observe(x: Any, name: str, file: str, line: int, with_gradient: bool) -> None:
    # A checkpoint computes its outputs again within the backward pass.
    if torch._C._current_graph_task_id() < 0:
        _log(name, file, line, x)
    # A leaf would keep each step's hook for good.
    if with_gradient and (node := x.grad_fn) is not None:
        # This is register_hook, less the handle, which would take as long as a summary.
        if x._backward_hooks is None:
            x._backward_hooks = OrderedDict()
            node._register_hook_dict(x)
        log = functools.partial(_log, name + ".grad", file, line)
        x._backward_hooks[name] = _hook_base(x, log) if x._is_view() and x._base.grad_fn else log


# Dynamo cannot trace a tensor's hook. The stage after it can, and puts it in the backward graph.
torch.compiler.allow_in_graph(_observe)


def _after_forward(name: str, place: Place, _module: Any, _inputs: Any, output: Any) -> None:
    if isinstance(output, torch.Tensor):
        _observe(output, name, *place, True)
    else:
        for x, own_name in _tensors_in(output, name):
            _observe(x, own_name, *place, True)


def _before_model(place: Place, _module: Any, inputs: Any, keywords: Any) -> None:
    """gpulog-dump counts steps by this name, where there is no mark."""
    for x, _ in list(_tensors_in((inputs, keywords), ""))[:1]:
        _observe(x, "input", *place, False)


# A hook that runs between graphs must not be compiled into one of its own, which has no backward.
for _hook in (_after_forward, _before_model):
    set_code_exec_strategy(_hook.__code__, FrameExecStrategy(FrameAction.SKIP, FrameAction.SKIP))


class _Hook(functools.partial[None]):
    def __reduce__(self) -> tuple[Any, ...]:
        """A copied or saved model gets a hook that does nothing, and needs no gpulog."""
        return getattr, (contextlib.nullcontext(), "__exit__")


def _place_of(module: Any) -> Place:
    code = getattr(inspect.unwrap(module.forward), "__code__", None)
    return (code.co_filename, code.co_firstlineno) if code else ("", 0)


def hook_modules(model: Any) -> Iterator[Any]:
    if not isinstance(model, torch.nn.Module):
        raise TypeError(f"watch takes a torch.nn.Module or nothing, not a {type(model).__name__}")
    model = getattr(model, "_orig_mod", model)  # of torch.compile
    before = _Hook(_before_model, _place_of(model))
    yield model.register_forward_pre_hook(before, with_kwargs=True)
    for name, module in model.named_modules():
        after = _Hook(_after_forward, name or type(model).__name__, _place_of(module))
        yield module.register_forward_hook(after)


# ---- Operations ----

_NOT_THE_PROGRAM = tuple(os.path.dirname(file) + os.sep for file in (torch.__file__, __file__))
_MOST_NODES = 1 << 16


@functools.cache
def _name_of(operation: Any) -> str:
    """Empty if its result holds nothing new: a view, fresh memory, or what is yet to arrive."""
    if isinstance(operation, torch._ops.HigherOrderOperator):
        return str(operation.name())
    name = str(operation.overloadpacket.__name__)
    is_view = operation.is_view or torch.Tag.inplace_view in operation.tags
    is_unset = "empty" in name or name in ("_unsafe_view", "resize_", "set_", "record_stream")
    return "" if is_view or is_unset or "c10d" in operation.namespace else name


@functools.cache
def _written_by(operation: Any) -> list[tuple[int, str]]:
    """The places and names of the arguments that it changes."""
    arguments = operation._schema.arguments if hasattr(operation, "_schema") else ()
    return [(i, one.name) for i, one in enumerate(arguments) if one.is_write]


def _calling_line() -> Place:
    frame = sys._getframe()
    while frame.f_back and frame.f_code.co_filename.startswith(_NOT_THE_PROGRAM):
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno


class Operations(TorchDispatchMode):
    supports_higher_order_operators = True  # such as flex_attention, each as one operation

    def __init__(self) -> None:
        super().__init__()
        # The backward pass has no lines of its own, so it gets those that made its nodes.
        self._lines: dict[int, Place] = {}
        self._latest_node = -1

    def __torch_dispatch__(self, operation: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = operation(*args, **kwargs or {})
        name = _name_of(operation)
        if node := torch._C._current_autograd_node():
            place = self._lines.get(node._sequence_nr() % _MOST_NODES, ("", 0))
            name = name and f"{node.name()}.{name}"
        else:
            place = _calling_line()
            if (latest := torch.autograd._get_sequence_nr() - 1) != self._latest_node:
                self._lines[latest % _MOST_NODES], self._latest_node = place, latest
        if not name:
            return result
        # The rest of a tuple is mostly statistics and workspaces, which may be unset in part.
        first = result[0] if isinstance(result, tuple) and result else result
        outputs = {name: first}
        for i, key in _written_by(operation):
            if (value := args[i] if i < len(args) else (kwargs or {}).get(key)) is not first:
                outputs[name if outputs[name] is None else f"{name}.{key}"] = value
        for label, value in outputs.items():
            for x, own_name in _tensors_in(value, label):
                _log(own_name, *place, x)
        return result
