"""What gpulog.tensor and gpulog.watch hand to the library, with PyTorch on the CPU.

test_summaries_gpu.py has the library itself."""

import copy
import dataclasses
import inspect
import pickle
from typing import NamedTuple

import pytest

import gpulog
from gpulog._summaries import _launch

torch = pytest.importorskip("torch")
nn = torch.nn


class Call(NamedTuple):
    name: str
    file: str
    line: int
    x: object


@pytest.fixture
def calls(monkeypatch):
    made = []
    monkeypatch.setattr(_launch, "on_gpu", lambda _: True)
    monkeypatch.setattr(
        _launch,
        "log_torch",
        lambda x, name, file, line, *_: made.append(Call(name, file, line, x.detach().clone())),
    )
    torch.compiler.reset()
    torch.manual_seed(0)
    return made


def this_line():
    return inspect.currentframe().f_back.f_lineno


class Model(nn.Module):
    def __init__(self, reentrant=None):
        super().__init__()
        self.first = nn.Linear(4, 8)
        self.middle = nn.Sequential(nn.Linear(8, 8), nn.ReLU(inplace=True))
        self.reentrant = reentrant

    def forward(self, x):
        x = self.first(x)
        if self.reentrant is None:
            return {"loss": self.middle(x).square().sum()}
        x = torch.utils.checkpoint.checkpoint(self.middle, x, use_reentrant=self.reentrant)
        return {"loss": x.square().sum()}


OUTPUTS = ["first", "middle.0", "middle.1", "middle", "Model.loss"]
GRADIENTS = ["Model.loss", "middle.1", "middle", "middle.0", "first"]
STEP = ["input", *OUTPUTS, *(f"{name}.grad" for name in GRADIENTS)]


def step(model, x, autocast=False):
    with torch.autocast("cpu", enabled=autocast):
        loss = model(x)["loss"]
    loss.backward()
    return [loss, *(parameter.grad for parameter in model.parameters())]


@pytest.mark.parametrize("autocast", [False, True])
@pytest.mark.parametrize("reentrant", [None, False, True])
def test_each_output_and_gradient_comes_once_and_no_result_changes(calls, reentrant, autocast):
    model, x = Model(reentrant), torch.randn(2, 4)
    plain = step(copy.deepcopy(model), x, autocast)
    with gpulog.watch(model):
        assert all(map(torch.equal, step(model, x, autocast), plain))
    step(model, x)
    assert [call.name for call in calls][:6] == STEP[:6]
    assert sorted(call.name for call in calls) == sorted(STEP)
    assert calls[0][1:3] == (__file__, Model.forward.__code__.co_firstlineno)


@pytest.mark.parametrize("reentrant", [None, False])
@pytest.mark.parametrize("backend", ["eager", "aot_eager", "inductor"])
def test_a_compiled_model_logs_what_an_eager_one_does(calls, backend, reentrant):
    model, x = Model(reentrant), torch.randn(2, 4)
    compiled = torch.compile(model, fullgraph=True, backend=backend)
    gpulog.watch(compiled)
    step(model, x)
    eager = calls[:]
    for _ in range(2):
        calls.clear()
        step(compiled, x)
        assert [call[:3] for call in calls] == [call[:3] for call in eager]
        torch.testing.assert_close([call.x for call in calls], [call.x for call in eager])


def test_inductor_keeps_the_order_where_another_would_save_memory(calls):
    def run(x):
        small, large = x.sum(0).exp(), x @ x
        gpulog.tensor(x, "input")
        gpulog.tensor(small, "small")
        gpulog.tensor(large, "large")
        other = x.T @ x.sin()
        gpulog.tensor(other, "other")
        return other.sum() + small

    torch.compile(run, fullgraph=True)(torch.ones(64, 64))
    assert [call.name for call in calls] == ["input", "small", "large", "other"]


@pytest.mark.parametrize("compiled", [False, True])
def test_a_summary_has_its_line(calls, compiled):
    def inner(x):
        gpulog.tensor(x + 1, "sum")

    def outer(x):
        inner(x)
        gpulog.tensor(x, "x", values=True)
        return x * 2

    line = this_line()
    run = torch.compile(outer, fullgraph=True, dynamic=True) if compiled else outer
    run(torch.ones(3, requires_grad=True))
    assert [call[:3] for call in calls] == [("sum", __file__, line - 7), ("x", __file__, line - 3)]
    assert calls[0].x.tolist() == [2, 2, 2]


def test_operations_have_their_names_and_lines_in_both_passes(calls):
    x = torch.zeros(3, requires_grad=True)
    with gpulog.watch():
        torch.empty(5).view(5, 1)
        root, line = x.sqrt(), this_line()
        nn.functional.relu(root.detach())
        root.sum().backward()
    x.sqrt()
    places = [(call.name, call.line - line) for call in calls if call.file == __file__]
    assert places[:3] == [("sqrt", 0), ("relu", 1), ("sum", 2)]
    assert places[-1] == ("SqrtBackward0.div", 0)
    assert len(places) == len(calls)


def test_compiled_code_runs_eagerly_only_while_operations_are_watched(calls):
    graphs = []
    run = torch.compile(lambda x: x.sin(), backend=lambda graph, _: graphs.append(graph) or graph)
    x = torch.ones(2)
    with gpulog.watch():
        run(x)
    assert ([call.name for call in calls], graphs) == (["sin"], [])
    run(x)
    assert len(graphs) == 1


def test_an_operation_that_takes_functions_counts_as_one(calls):
    x, choice = torch.zeros(2), torch.tensor(False)
    with gpulog.watch():
        torch.cond(choice, torch.sin, torch.cos, (x,))
    assert (calls[-1].name, calls[-1].x.tolist()) == ("cond", [1, 1])


@pytest.mark.parametrize("way", ["foreach", "fused"])
def test_a_nan_that_an_optimizer_makes_in_place_is_seen(calls, way):
    weights = [nn.Parameter(torch.ones(2)) for _ in range(2)]
    weights[0].grad, weights[1].grad = torch.ones(2), torch.zeros(2)
    with gpulog.watch():
        torch.optim.Adam(weights, eps=0, **{way: True}).step()
    bad = [call.name for call in calls if call.x.isnan().any()]
    assert bad == [{"foreach": "_foreach_addcdiv_[1]", "fused": "_fused_adam_[1]"}[way]]


def test_each_result_of_a_list_and_each_changed_argument_comes_once(calls):
    x, y, places = torch.ones(2), torch.ones(2), torch.zeros(2, dtype=torch.long)
    with gpulog.watch():
        torch._foreach_mul([x, y], 2)
        x.add_(1)
        torch.sort(x, out=(y, places))
    names = ["_foreach_mul", "_foreach_mul[1]", "add_", "sort", "sort.indices"]
    assert [call.name for call in calls] == names


@pytest.mark.parametrize("backend", [None, "aot_eager", "inductor"])
def test_a_view_that_is_changed_in_place_keeps_its_gradient(calls, backend):
    def gradients(inplace):
        class Doubles(nn.Module):
            def forward(self, x):
                return x.mul_(2) if inplace else x * 2

        torch.manual_seed(0)
        model = nn.Sequential(nn.Linear(4, 4), Doubles(), nn.ReLU(inplace))
        gpulog.watch(model)
        run = (
            torch.compile(model, fullgraph=True, backend=backend, dynamic=True)
            if backend
            else model
        )
        loss = run(torch.randn(2, 3, 4)).sum()
        calls.clear()
        loss.backward()
        return sorted((call.name, call.x.tolist()) for call in calls)

    plain = gradients(False)
    assert [name for name, _ in plain] == ["0.grad", "1.grad", "2.grad", "Sequential.grad"]
    assert gradients(True) == plain


@dataclasses.dataclass
class Output:
    y: object


@pytest.mark.parametrize("compiled", [False, True])
def test_the_fields_of_a_dataclass_are_outputs(calls, compiled):
    class Wraps(nn.Module):
        def forward(self, x):
            return Output(x * 2)

    gpulog.watch(model := Wraps())
    run = torch.compile(lambda x: model(x).y, fullgraph=True, backend="eager")
    (run if compiled else model)(torch.ones(2))
    assert [call.name for call in calls] == ["input", "Wraps.y"]


def test_a_compiled_transformer_is_watched_whole(calls):
    """Its modules give None, caches and dataclasses beside their tensors."""
    transformers = pytest.importorskip("transformers")
    config = transformers.GPT2Config(n_layer=1, n_embd=16, n_head=2, vocab_size=32)
    gpulog.watch(model := transformers.GPT2LMHeadModel(config))
    ids = torch.zeros(1, 4, dtype=torch.long)
    torch.compile(model, fullgraph=True, backend="aot_eager")(ids).logits.sum().backward()
    layer = "transformer.h.0.mlp.c_fc"
    assert {layer, f"{layer}.grad"} <= {call.name for call in calls}


def test_a_copied_or_saved_model_is_not_watched(calls):
    model, x = nn.Sequential(nn.Linear(4, 4)), torch.ones(4)
    gpulog.watch(model)
    saved = pickle.dumps(model)
    assert b"gpulog" not in saved
    compiled = torch.compile(copy.deepcopy(model), fullgraph=True, backend="eager")
    results = [other(x) for other in (copy.deepcopy(model), pickle.loads(saved), compiled)]
    assert not calls
    assert all(torch.equal(result, model(x)) for result in results)
    assert calls


def test_watch_passes_over_what_cannot_be_logged(calls):
    odd = [torch.ones(2, dtype=torch.cfloat), torch.eye(2).to_sparse(), torch.ones([1] * 9), None]
    model = nn.Identity()
    gpulog.watch(model)
    model([*odd, torch.ones(1)])
    torch.vmap(model)(torch.ones(2, 2))
    assert [call.name for call in calls] == ["Identity[4]"]


def test_mistakes_get_clear_errors():
    with pytest.raises(ValueError, match="'x': it is on cpu"):
        gpulog.tensor(torch.ones(1), "x")
    with pytest.raises(TypeError, match="array comes first"):
        gpulog.tensor("x", torch.ones(1))
    with pytest.raises(TypeError, match=r"takes a torch\.nn\.Module"):
        gpulog.watch(torch.ones(1))
