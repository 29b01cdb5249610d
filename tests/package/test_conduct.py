"""No harm to the caller, and no time that is won unfairly."""

import gc
import sys
import time
from collections.abc import Mapping

import kernelproof as kp
import numpy as np
import pytest

torch = pytest.importorskip("torch")


def values():
    return torch.randn(256)


HANDED_BACK = {
    "itself": lambda table: table,
    "a_view": lambda table: table[:, :],
    "detached": lambda table: table.detach(),
    "to_numpy": lambda table: table.numpy(),
    "and_back": lambda table: torch.from_numpy(table.numpy()),
    "exported": lambda table: np.from_dlpack(table),
    "by_storage": lambda table: torch.empty(0).set_(table.untyped_storage()).view(4, 8),
}


@pytest.mark.parametrize("way", HANDED_BACK)
@pytest.mark.parametrize("owner", ["torch", "numpy"])
def test_memory_that_the_caller_holds_is_not_touched(tried, way, owner):
    held = torch.randn(4, 8) if owner == "torch" else np.random.randn(4, 8).astype("f4")
    before = torch.as_tensor(held).clone()
    found = tried(
        lambda x: (x.sin(), HANDED_BACK[way](torch.as_tensor(held)), held[:2]),
        values,
        lambda x: (x.sin(), before, before[:2]),
    )
    assert found.run.ok and torch.equal(torch.as_tensor(held), before)


def test_a_tensor_inside_an_argument_object_comes_back(tried):
    class Cache:
        keys = torch.zeros(256)

    def step(cache, x):
        cache.keys.copy_(x)
        return x.sin()

    assert tried(step, lambda: (Cache(), values()), step).run.ok and not Cache.keys.any()


def test_results_and_arguments_that_a_function_keeps_stay_as_they_were(tried):
    kept = []

    def records(x):
        kept.append((x, x.clone(), x.sin()))
        return kept[-1][-1]

    assert tried(records, values, torch.sin).run.ok
    gc.collect()
    assert all(torch.equal(copy.sin(), y) and x.isfinite().all() for x, copy, y in kept)


@pytest.mark.parametrize("view", [lambda y: y, lambda y: y.view(16, 16).T])
def test_a_result_that_is_freed_is_poisoned(view):
    from kernelproof.frameworks import framework_of

    for make in (values, lambda: np.random.randn(256)):
        whole = make()
        result = view(whole) if make is values else whole[::2]
        framework = framework_of(result)
        box = [framework.block_of(result)]
        del result
        assert not framework.is_free(box)
        del whole
        assert framework.is_free(box)
        framework.poison(box[0])
        assert set(box[0].tolist()) == {255} if make is values else np.isnan(box[0]).all()


def test_no_call_gets_the_callers_own_arrays_and_the_guards_claim_only_what_they_cover(tried):
    made = []

    def inputs():
        made.append(np.random.randn(1000))
        return made[-1], kp.out(np.empty(1000))

    def overruns(x, y):
        assert not any(np.shares_memory(x, each) for each in made)
        np.lib.stride_tricks.as_strided(y, (1512,))[:] = 1
        np.sin(x, out=y)

    found = tried({"over": overruns, "right": np.sin}, inputs, np.sin)
    assert found.passing == ["right"] and "past the end of y" in found.reasons["over"]
    assert "no guard bytes" not in found.text
    found = tried(torch.sin, values, torch.sin)
    assert "no guard bytes" in found.text and found.case["proof"]["unguarded"] == ["result"]


def slowly(x):
    time.sleep(0.002)
    return x.sin()


class LazyMapping(Mapping):
    def __init__(self, x):
        self.x = x

    def __getitem__(self, key):
        return slowly(self.x)

    def __iter__(self):
        return iter(["y"])

    def __len__(self):
        return 1


class LazyExport:
    def __init__(self, x):
        self.x = x

    def __dlpack__(self, **options):
        return slowly(self.x).__dlpack__(**options)


class LazyFunction(torch.Tensor):
    @classmethod
    def __torch_function__(cls, function, types, args=(), kwargs=None):
        with torch._C.DisableTorchFunctionSubclass():
            args[0].copy_(slowly(args[0].x))
            return function(*args, **(kwargs or {}))


def lazy_function(x):
    y = torch.empty_like(x).as_subclass(LazyFunction)
    y.x = x
    return y


class LazyDispatch(torch.Tensor):
    def __new__(cls, x):
        return torch.Tensor._make_wrapper_subclass(cls, x.shape, dtype=x.dtype)

    def __init__(self, x):
        self.x = x

    @classmethod
    def __torch_dispatch__(cls, function, types, args=(), kwargs=None):
        if function is torch.ops.aten.detach.default:
            return cls(args[0].x)
        return function(*(slowly(it.x) if isinstance(it, cls) else it for it in args))


def test_work_that_is_put_off_is_timed_on_every_call(tried):
    calls = iter(range(10**9))
    functions = {
        "mapping": LazyMapping,
        "export": LazyExport,
        "function": lazy_function,
        "dispatch": LazyDispatch,
        "later": lambda x: LazyExport(x) if next(calls) > 3 else slowly(x),
    }
    found = tried(functions, values, torch.sin)
    assert found.reasons == dict.fromkeys(functions, "")
    assert all(found.median(name) >= 2000 for name in functions)


def state():
    return (
        torch.get_num_threads(),
        torch.get_default_dtype(),
        torch.is_grad_enabled(),
        torch.backends.mkldnn.enabled,
        torch.backends.cudnn.benchmark,
        torch.backends.cuda.flash_sdp_enabled(),
        torch.get_float32_matmul_precision(),
        torch.backends.mkldnn.matmul.fp32_precision,
        torch.is_autocast_enabled("cpu"),
        sys.float_info.min / 2 == 0,
        gc.isenabled(),
    )


def test_what_a_variant_sets_holds_for_its_own_calls_only(tried):
    before, own, seen = state(), [], set()

    def meddles(x):
        if not own:
            torch.set_num_threads(before[0] + 1)
            torch.set_default_dtype(torch.float64)
            torch.set_grad_enabled(False)
            torch.backends.mkldnn.enabled = False
            torch.backends.cudnn.benchmark = True
            torch.backends.cuda.enable_flash_sdp(False)
            torch.set_float32_matmul_precision("medium")
            torch.set_autocast_enabled("cpu", True)
            torch.set_flush_denormal(True)
            gc.disable()
            np.seterr(all="raise")
        own.append(state())
        return x.sin()

    def looks(x):
        seen.add(state())
        return x.sin()

    errors = np.geterr()
    found = tried({"meddles": meddles, "looks": looks}, lambda: looks(values()), looks)
    assert found.run.ok and seen == {before} == {state()} and np.geterr() == errors
    assert len(set(own)) == 1 and all(one != other for one, other in zip(own[0], before))
    assert found.case["framework_settings"]["torch.backends.mkldnn.enabled"] == "True"
    changed = found.case["twins"]["meddles_stream"]["changed_settings"]
    assert changed["torch.matmul_precision"] == "medium"
    assert "meddles sets torch.backends.mkldnn.enabled to False" in found.text
    assert kp.verify(found.run)["problems"] == []


def test_the_settings_come_back_after_an_exception_and_the_real_threads_are_stored(tried):
    def reference(x):
        torch.set_num_threads(2)
        raise KeyboardInterrupt

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with pytest.raises(KeyboardInterrupt):
            tried(torch.sin, values, reference)
        found = tried(torch.sin, values, torch.sin)
        assert found.run.summary["device"]["threads"] == found.case["device"]["threads"] == 1
    finally:
        torch.set_num_threads(threads)


def test_a_compiled_function_is_compiled_for_every_shape_and_configuration():
    def tells(x, gain=1):
        return x * gain if torch.compiler.is_compiling() else x * 0

    compiled = torch.compile(tells, backend="eager", dynamic=False)
    for size in range(100, 110):  # The caller has used up the limit already.
        compiled(torch.ones(size))
    options = {"rounds": 1, "batch": 1, "stress": False}
    axes = {"n": range(2, 12)}
    assert kp.bench(compiled, lambda n: torch.randn(n), lambda x: x * 1, axes=axes, **options).ok
    tuned = kp.Variant(lambda x, n: compiled(x, n) / n, axes=axes)
    assert kp.bench(tuned, values, lambda x: x * 1, **options).ok
    assert torch._dynamo.config.cache_size_limit == 8
    with torch.compiler.set_stance("force_eager"):
        run = kp.bench(torch.compile(torch.sin), values, torch.sin, **options)
    assert "ran eagerly" in " ".join(str(run).split())
