"""The prints of Mosaic GPU, TileLang and CuTe, made from tensors that are nested lists."""

import itertools
import math
import random
from dataclasses import replace

from harness import contains, dump, lines, records, refused, same, save
from spec_writer import FLOAT64, INT32, INT64, POINTER, STRING, UINT64, Group, Site
from tensors import figures, npy, tiles


def printf(text, *codes):
    return Site(text, tuple(("", code) for code in codes), 0, "", "", kind="print")


def by_thread(thread, *calls, **place):
    """Each call is a site and its arguments."""
    return [Group(s, {thread % 32: tuple(rest)}, warp=thread // 32, **place) for s, *rest in calls]


def interleaved(threads, seed):
    turns = [turn for groups in threads for turn in [iter(groups)] * len(groups)]
    random.Random(seed).shuffle(turns)
    return [next(turn) for turn in turns]


def indices(shape):
    return list(itertools.product(*map(range, shape)))


def random_tensor(noise, shape):
    return {index: noise.randint(-99, 99) / 4 for index in indices(shape)}


def mosaic(tensor, first_thread=0, **place):
    axes = len(next(iter(tensor)))
    site = printf(f"x: [{', '.join(['%llu'] * axes)}]: %f end\n", *[UINT64] * axes, FLOAT64)
    calls = [(site, *index, value) for index, value in tensor.items()]
    return [by_thread(first_thread + t, *calls[t::128], **place) for t in range(128)]


def tilelang(thread, values, buffer="acc", conversion="%f", code=FLOAT64):
    text = "msg='%s' BlockIdx=(%d, %d, %d), ThreadIdx=(%d, %d, %d): buffer=%s, index=%d, "
    site = printf(f"{text}dtype=T value={conversion}\n", STRING, *[INT32] * 6, STRING, INT32, code)
    head = (site, f"of {buffer}:", 0, 0, 0, thread, 0, 0, buffer)
    return by_thread(thread, *[(*head, *pair) for pair in enumerate(values)])


def text(words):
    return printf("%s", STRING), words


def cute(shape, tensor):
    rows, columns, planes, cubes = (*shape, 1, 1, 1)[:4]
    yield from [(printf("smem_"),), (printf("b](%p)", POINTER), 1024), text(" o "), text("(")]
    yield from [(printf("%d", INT32), rows), text(","), (printf("%d", INT32), 1), text(":\n")]
    for cube, plane, row in indices((cubes, planes, rows)):
        if not row and (cube or plane):
            yield from [text("-" if plane else "=")] * 5 * columns + [text("\n")]
        for column in range(columns):
            value = tensor[(row, column, plane, cube)[: len(shape)]]
            yield printf("%*.2e", INT32, FLOAT64), 10, value
        yield (printf("\n"),)


def cute_dsl(shape, tensor):
    rows, columns, planes = (*shape, 1, 1)[:3]
    yield printf(f"tensor(raw_ptr(0x%016llx: f32, rmem) o {shape}, data=\n", UINT64), 16
    for plane, row in indices((planes, rows)):
        between = [",\n" if row else ",\n\n"] if row or plane else []
        yield from ((printf(piece),) for piece in [*between, "       ", "["])
        for column in range(columns):
            value = tensor[(row, column, plane)[: len(shape)]]
            yield printf("%f, " if value < 0 else " %f, ", FLOAT64), value
        yield (printf("]"),)
    yield (printf(")\n"),)


def cute_verbose(shape, tensor):
    axes = len(shape)
    yield printf("tensor(raw_ptr(0x%016llx: f32, rmem), data= (\n", UINT64), 16
    for index, value in tensor.items():
        form = f"\t({','.join(['%d'] * axes)})={' ' * (value >= 0)}%f\n"
        yield printf(form, *[INT32] * axes, FLOAT64), *index, value
    yield (printf(")\n"),)


def flat(tensors):
    return [value for tensor in tensors for value in tensor.values()]


def test_mosaic_has_a_tile_for_each_block_warpgroup_and_turn():
    noise = random.Random(1)
    for shape in ((5,), (64, 24), (3, 7, 9)):
        tensors = [random_tensor(noise, shape) for _ in range(8)]
        threads = []
        for number, (block, warpgroup) in enumerate(indices((2, 2))):
            place = {"first_thread": 128 * warpgroup, "block": (block, 0, 0)}
            first, second = (mosaic(tensor, **place) for tensor in tensors[2 * number :][:2])
            threads += map(list.__add__, first, second)
        log = save(interleaved(threads, 2))
        same(npy("x", log), ((8, *shape), flat(tensors)))
        contains(dump("--tensor=x", log).out, "pid (1, 0, 0), thread 128, print 2 of 2")
    same(list(records("-1", log)[0]["values"]), ["idx", "idx[1]", "idx[2]", "x"])
    same(dump("-c", "--where", "idx[0] == 2 && idx.z == 8", log).out, f"{8 * 7}\n")


def test_tilelang_goes_by_its_message_or_its_buffer():
    threads = [tilelang(0, [1, 2, 3]) + tilelang(0, [9] * 5, "b") + tilelang(0, [4, 5, 6])]
    threads += [tilelang(32, ["true", "false"], "flags", "%s", STRING)]
    log = save(interleaved(threads, 3))
    for name in ("acc", "of acc"):
        same(npy(name, log), ((2, 3), [1, 2, 3, 4, 5, 6]))
    same(npy("b[1:3]", log), ((1, 2), [9, 9]))
    same(npy("flags", log), ((1, 2), [1, 0]))
    refused("--tensor=c", log, saying="has 'acc', 'b', 'flags', 'of acc', 'of b', 'of flags'\n")


def test_threads_that_all_print_the_same_tensor_count_once():
    shared = save(interleaved([tilelang(t, [1, math.nan]) for t in range(40)], 4), "shared")
    header = "acc: launch 1, pid (0, 0, 0), shape (2,), float64, 1 nonfinite"
    same(tiles(shared, "--thread=33", name="acc"), [[header, "[ 1. nan]"]])
    same(figures(shared, "value"), (2, 1))
    own = save(interleaved([tilelang(t, [t // 2, math.nan]) for t in range(40)], 5), "own")
    same(npy("acc[0]", own), ((40,), [t // 2 for t in range(40)]))
    contains(tiles(own, "--thread=33", name="acc")[0][0], "thread 33,")
    same(figures(own, "value"), (80, 40))


def test_cute_prints_come_back_under_the_text_before_them():
    noise = random.Random(6)
    shapes = [(1,), (5,), (1, 4), (3, 4), (2, 1, 3), (4, 3, 2), (2, 3, 2, 2)]
    for form, shape in itertools.product((cute, cute_dsl, cute_verbose), shapes):
        if form is cute_dsl and len(shape) > 3:
            continue
        a, b = ([random_tensor(noise, shape) for _ in range(3)] for _ in range(2))
        threads = [
            by_thread(t, text("tAsA: "), *form(shape, x), (printf("tA\n"),), *form(shape, y))
            for t, x, y in zip((0, 1, 40), a, b, strict=True)
        ]
        log = save(interleaved(threads, 7))
        same(npy("tAsA", log), ((3, *shape), flat(a)))
        same(npy("tA", log), ((3, *shape), flat(b)))
        same(npy("cute", log)[0], (6, *shape))
    refused("--tensor=sA", log, saying="the log has 'cute'")


def test_a_nan_in_a_matrix_of_pieces_is_found():
    good, bad = ({**random_tensor(random.Random(8), (2, 2)), (1, 0): x} for x in (0, math.nan))
    log = save(by_thread(0, *cute((2, 2), good), *cute((2, 2), bad)))
    same(lines("--where=nan", log), ["       nan"])
    contains(lines("--join", "--where=nan", log)[0], "nan", f"{bad[1, 1]:.2e}")
    contains(dump("--findings", log).out, "First NaN")
    (found,) = tiles(log, "--where=nan", name="cute")
    contains(found[0], "print 2 of 2, shape (2, 2), float64, 1 nonfinite")
    contains(dump("--tensor=smem_b", "--where=inf", log).errors, "the filters leave no element")


def test_a_loop_of_ones_own_prints_matrices_too():
    cell = printf("%ld ", INT64)
    last, end = replace(cell, format="%ld\n"), (printf("\n"),)
    calls = [(cell, 1), (last, 2), (cell, 3), (last, 4), end, (last, 0)]
    calls += [(cell, 5), (cell, 6), end, (cell, 7), end]
    found = tiles(save(by_thread(0, *calls)), name="")
    same([tile[1:] for tile in found], [["[[1 2]", " [3 4]]"], ["[[ 5  6]", " [ 7 --]]"]])


def test_prints_that_only_look_like_these_are_safe():
    whole = [mosaic({(0, 0): 1.0})[0][0], tilelang(0, [1.0])[0]]
    whole += by_thread(0, *cute_verbose((1, 1), {(0, 0): 1.0}))
    noise, groups = random.Random(9), []
    for group in whole * 200:
        site, (row,) = group.site, group.rows.values()
        kept = sorted(noise.sample(range(len(row)), noise.randint(len(row) * 3 // 4, len(row))))
        form = site.format[: noise.choice([None, noise.randrange(len(site.format))])]
        site = replace(site, format=form, arguments=tuple(site.arguments[i] for i in kept))
        groups.append(Group(site, {0: tuple(row[i] for i in kept)}))
    log = save(groups)
    for name in ("x", "acc", "cute"):
        contains(dump("--tensor", name, log).out, "[1.]" if name == "acc" else "1.")
    contains(dump("--stats", log).out, f"total: {len(groups)} records")
    huge = save(mosaic({(2**32, 0): 1.0})[0])
    contains(dump("--tensor=x", huge, status=2).errors, "is left out")
    contains(dump("--stats", huge).errors, "may count twice")
