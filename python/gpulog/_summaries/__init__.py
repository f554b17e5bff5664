"""`gpulog.tensor` and `gpulog.watch`. The modules that import PyTorch wait until it is needed."""

import contextlib
import sys
from typing import Any

from . import _launch


def tensor(x: Any, name: str = "tensor", *, values: bool = False) -> None:
    """Logs a summary of an array on the GPU, and with `values` its elements. It does not wait.

    `x` is PyTorch's or CuPy's, or has `__cuda_array_interface__`."""
    if not isinstance(name, str):
        raise TypeError(f"the array comes first, and then its name, not {type(name).__name__}")
    torch = sys.modules.get("torch")
    if not torch or not isinstance(x, torch.Tensor):
        caller = sys._getframe(1)
        _launch.log_array(x, name, caller.f_code.co_filename, caller.f_lineno, values)
    elif torch.compiler.is_compiling():
        from ._compiled import log_in_graph, traced_line

        log_in_graph(x, name, *traced_line(), values)
    else:
        caller = sys._getframe(1)
        _launch.log_torch(x, name, caller.f_code.co_filename, caller.f_lineno, values)


class Watch:
    """What `watch` returns. It ends with `remove()`, or with the block of a `with`."""

    def __init__(self, undo: contextlib.ExitStack) -> None:
        self._undo = undo

    def remove(self) -> None:
        self._undo.close()

    def __enter__(self) -> "Watch":
        return self

    def __exit__(self, *_: object) -> None:
        self.remove()


def watch(model: Any = None) -> Watch:
    """From now on, logs a summary of each module's output and of its gradient.

    With no model, it logs the result of each PyTorch operation."""
    from ._watch import Operations, hook_modules

    undo = contextlib.ExitStack()
    if model is None:
        # Otherwise torch.compile would give up for good on the code that it meets meanwhile.
        undo.enter_context(sys.modules["torch"].compiler.set_stance("force_eager"))
        undo.enter_context(Operations())
    else:
        for hook in hook_modules(model):
            undo.callback(hook.remove)
    return Watch(undo)
