"""gate tensors on the files of torch.save."""

import json
import os
from pathlib import Path

import kernelproof as kp
import numpy as np
import pytest

torch = pytest.importorskip("torch")


def test_every_tensor_of_a_nested_checkpoint_is_compared():
    x = torch.arange(12.0).reshape(3, 4)
    codes = torch.tensor([[0x21, 0xF7]], dtype=torch.uint8)
    saved = {
        "model": {"view": x.T[1:], "half": torch.nn.Parameter(x.bfloat16()), "empty": x[:0]},
        "more": [(x * 1j).conj(), x.to_sparse(), x.to(torch.float8_e4m3fnuz).T, x > 3],
        "packed": codes.view(torch.float4_e2m1fn_x2),
        "loss": 0.25,
        "ids": [4, 5],
        "title": "text",
    }
    values = x.numpy()
    plain = {"model.view": values.T[1:], "model.half": values, "model.empty": values[:0]}
    plain |= {"more.0": (values * 1j).conj(), "more.1": values, "more.2": values.T}
    plain |= {"more.3": values > 3, "packed": [[0.5, 1, 6, -6]], "loss": 0.25, "ids": [4, 5]}
    torch.save(saved, "saved.pt")
    np.savez("plain", **plain)
    found = kp.gate_tensors("saved.pt", "plain.npz", atol=0)
    assert found["ok"] and {each["name"] for each in found["tensors"]} == set(plain)
    assert found["not_compared"] == ["title in saved.pt is no tensor"]
    np.savez("plain", **{name: np.asarray(value) + 1 for name, value in plain.items()})
    found = kp.gate_tensors("saved.pt", "plain.npz", atol=0)
    assert [each["name"] for each in found["tensors"] if each["verdict"] == "pass"] == [
        "model.empty"
    ]


def test_shards_and_lone_tensors_are_read_in_the_old_format_too(execute):
    for side, value in (("ref", 1), ("out", 2)):
        Path(side).mkdir()
        torch.save(torch.ones(2), f"{side}/logits.pt", _use_new_zipfile_serialization=False)
        torch.save({"w.npy": torch.full([2], value)}, f"{side}/model-1.bin")
        index = json.dumps({"weight_map": {"w.npy": "model-1.bin"}})
        Path(side, "model.bin.index.json").write_text(index)
    assert "1 of 2 fail. The first is w.npy." in execute(
        "-m", "kernelproof", "gate", "tensors", "ref", "out", code=1
    )
    refusal = execute("kernelproof", "gate", "tensors", "ref", "out", code=2)
    assert "2 tensors could not be judged" in refusal and "should be in" not in refusal


def test_a_file_that_would_run_code_is_refused_unrun():
    class Eager:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    torch.save({"x": torch.ones(1), "y": Eager()}, "eager.pt")
    with pytest.raises(kp.InputError, match=r"safe loader refuses it \(it holds a posix.mkdir"):
        kp.gate_tensors("eager.pt", "eager.pt")
    assert not Path("ran").exists()
