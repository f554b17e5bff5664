"""Holds Python callers against Python's own traceback: chains.py DRIVER."""

import ctypes
import gc
import os
import random
import sys
import threading
import traceback

driver = ctypes.CDLL(sys.argv[1])  # its calls release the GIL
driver.launch.restype = ctypes.c_void_p
driver.describe.restype = ctypes.c_char_p
driver.describe.argtypes = [ctypes.c_void_p]

HASHED = "c" + "k2" * 25 + "a.py"
# A path, how it is shown, and whether it is the user's.
FILES = [
    ("/home/a/train.py", "train.py", True),
    ("/home/a/modèle.py", "modèle.py", True),
    ("/home/a/模型.py", "模型.py", True),
    ("🔥.py", "🔥.py", True),
    ("/home/a/\x1b[2J.py", "\\x1b[2J.py", True),
    ("<string>", "<string>", True),
    ("/v/lib/python3.12/site-packages/torch/nn/functional.py", "torch/nn/functional.py", False),
    ("/usr/lib/python3/dist-packages/triton/jit.py", "triton/jit.py", False),
    ("/usr/lib64/python3.9/concurrent/thread.py", "concurrent/thread.py", False),
    (f"/cache/k2/{HASHED}", HASHED, False),
    ("<frozen runpy>", "<frozen runpy>", False),
]
SHOWN = {path: (name, is_users) for path, name, is_users in FILES}
SHOWN[__file__] = (os.path.basename(__file__), True)
SHOWN[threading.__file__] = ("threading.py", False)

BODIES = [
    "return inner()",
    "return [inner() for _ in 'x'][0]",
    "return next(inner() for _ in 'x')",
    "return (lambda: inner())()",
    "return eval('inner()')",
    "return (\n  None or\n\n  inner(\n  )\n )",
    "def g():\n  yield inner()\n def h():\n  yield from g()\n return next(h())",
    "class C:\n  def method(self):\n   return inner()\n return C().method()",
    "class C:\n  value = inner()\n return C.value",
    "return Made().value",
    "return Made.__new__(Made)[0]",
    "try:\n  1 / 0\n except ZeroDivisionError:\n  return inner()",
    "async def c():\n  return inner()\n try:\n  c().send(None)\n"
    " except StopIteration as e:\n  return e.value",
]
CLASS = """
class Made:
 def __init__(self):
  self.value = inner()
 def __getitem__(self, _):
  return inner()
"""
# Both calls are on one line, so the traceback is the launch's.
INNERMOST = "return launch(), [(f.f_code.co_filename, n, f.f_code.co_name) for f, n in walk(top())]"


def define(rng, body, inner, files):
    name = rng.choice(["step", "loss", "größe", "前向", "𠀀"])
    filler = "".join(
        " x = 1\n" + "\n" * rng.choice([0, 1, 2, 300]) for _ in range(rng.randrange(4))
    )
    source = "\n" * rng.randrange(3) + f"def {name}():\n{filler} {body}\n{CLASS}"
    names = {
        "inner": inner,
        "launch": driver.launch,
        "walk": traceback.walk_stack,
        "top": sys._getframe,
    }
    path = "".join(list(rng.choice(files)[0]))  # a new object, whose address will be reused
    exec(compile(source, path, "exec"), names)
    return names[name]


def expected(stack):
    places = [(f"{SHOWN[path][0]}:{line} in {name}", SHOWN[path][1]) for path, line, name in stack]
    users = [text for text, is_users in places if is_users]
    through = f"; through {places[0][0]}" if users and not places[0][1] else ""
    return ", from ".join((users or [text for text, _ in places])[:3]) + through


def chain(rng, depth, files):
    function = define(rng, INNERMOST, None, files)
    for _ in range(depth):
        function = define(rng, rng.choice(BODIES), function, files)
    return function


def check(caller, stack):
    said = driver.describe(caller).decode()
    assert said == expected(stack), f"\n{said}\nis not\n{expected(stack)}"


def generated_chains(seed, count):
    rng, earlier = random.Random(seed), []
    for _ in range(count):
        function = chain(rng, rng.randrange(8), rng.choice([FILES, FILES[6:]]))
        results = [function() for _ in range(20)]  # enough for Python to specialize the code
        assert all(result == results[0] for result in results), results
        earlier.append(results[0])
        del function
        gc.collect(1)
    for result in earlier:  # their code is gone
        check(*result)


def reused_addresses():
    """The code differs only in its line table, its name or its file, at the same address."""
    addresses = set()
    for i in range(300):
        name, gap = "fg"[i // 2 % 2], "\n" * (3 + i % 2)
        source, names = f"def {name}():{gap} return launch()", {"launch": driver.launch}
        exec(compile(source, f"{i // 4 % 2}.py", "exec"), names)
        addresses.add(id(names[name].__code__))
        said = driver.describe(names.pop(name)()).decode()
        assert said.startswith(f"{i // 4 % 2}.py:{len(gap) + 1} in {name}, "), (i, said)
        gc.collect(0)
    assert len(addresses) < 300, "no address was reused"


def threads():
    errors, results = [], []
    threading.excepthook = errors.append
    shared = chain(random.Random(1), 5, FILES)  # free-threaded, each thread runs a copy of it
    installed = chain(random.Random(2), 0, FILES[6:])
    installed.__globals__.update(results=results, installed=installed)
    exec(
        compile("def run(): results.append(installed())", FILES[6][0], "exec"),
        installed.__globals__,
    )

    def work(seed):
        results.append(shared())
        generated_chains(seed, 10)

    started = [threading.Thread(target=work, args=[seed]) for seed in range(16)]
    started.append(threading.Thread(target=installed.__globals__["run"]))  # no frame is the user's
    for thread in started:
        thread.start()
    for thread in started:
        thread.join()
    assert not errors and len(results) == len(started), errors
    for result in results:
        check(*result)


def thread_with_no_frames():
    libc, thread, caller = ctypes.CDLL(None), ctypes.c_ulong(), ctypes.c_void_p()
    assert libc.pthread_create(ctypes.byref(thread), None, driver.launch, None) == 0
    libc.pthread_join(thread, ctypes.byref(caller))
    said = driver.describe(caller).decode()
    assert said and ".py" not in said, said


sys.setrecursionlimit(5000)
generated_chains(23, 300)
check(*chain(random.Random(3), 150, FILES[6:])())
reused_addresses()
threads()
thread_with_no_frames()
print(sys.version)
