"""PyTorch's side of `make release-check ONLY=pytorch`.

python pytorch.py export FOLDER    exports the networks, with inputs of several sizes and their outputs
python pytorch.py compare FOLDER   imports each model that R wrote there, and compares its outputs with R's
"""

import importlib
import sys
import warnings
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).parent.parent / "fixtures"))
warnings.simplefilter("ignore")

import numpy
import torch
from torch.utils._pytree import tree_leaves

# Errors are measured against the largest output. A few float64 functions of PyTorch's are good only to float32.
TOLERANCES = {torch.float64: 1e-6, torch.complex128: 1e-6, torch.float32: 1e-5, torch.complex64: 1e-5}
SIZES = [(2, 4), (1, 3), (5, 7), (64, 4)]


def tensors_in(value):
    return [leaf for leaf in tree_leaves(value) if isinstance(leaf, torch.Tensor)]


def export(folder):
    from networks import NETWORKS, build

    for name, (make, make_inputs, dynamic) in NETWORKS.items():
        model = build(make)
        program = torch.export.export(model, make_inputs(*SIZES[0]), dynamic_shapes=dynamic)
        torch.export.save(program, folder / f"{name}.pt2")
        arrays = {}
        for trial, sizes in enumerate(SIZES, 1):
            (x,) = make_inputs(*sizes)
            arrays |= {f"input{trial}": x.numpy(), f"output{trial}": model(x).detach().numpy()}
        numpy.savez(folder / f"{name}.npz", **arrays)


def error_of(actual, expected):
    """The largest error, as a share of the largest output. It must be within the tolerance."""
    tolerance = TOLERANCES.get(actual.dtype, 0.03 if actual.is_floating_point() else 0)
    actual = actual.detach().float() if actual.dtype == torch.bfloat16 else actual.detach()
    finite = expected[expected.isfinite()]
    scale = finite.abs().max().item() if tolerance and finite.numel() else 0
    torch.testing.assert_close(actual, expected, rtol=0, atol=tolerance * max(scale, 1e-2), equal_nan=True)
    return ((actual - expected)[expected.isfinite()].abs().max() / scale).item() if scale else 0


def compare_one(folder, name):
    model = importlib.import_module(name).load()
    assert not any(module.training for module in model.modules())
    arrays = numpy.load(folder / f"{name}.npz")
    errors = [0]
    for trial in {key.split()[0] for key in arrays}:
        inputs, expected = (
            [torch.from_numpy(arrays[key]) for key in sorted(arrays) if key.startswith(f"{trial} {role} ")]
            for role in ("input", "output")
        )
        errors += [error_of(*pair) for pair in zip(tensors_in(model(*inputs)), expected, strict=True)]
    return max(errors)


def compare(folder):
    sys.path.insert(0, str(folder))
    labels = {path.stem: path.read_text().strip() for path in sorted(folder.glob("*.txt"))}
    failures = 0
    for name, label in labels.items():
        try:
            error = compare_one(folder, name)
            if len(labels) < 100:
                print(f"{label}: {error:.1e}")
        except Exception as failure:
            failures += 1
            print(f"FAILED {name}.py, {label}: {' '.join(str(failure).split())[:200]}")
    print(f"PyTorch agrees on {len(labels) - failures} of {len(labels)} written models.")
    sys.exit(failures > 0 or not labels)


if __name__ == "__main__":
    torch.set_num_threads(1)
    {"export": export, "compare": compare}[sys.argv[1]](Path(sys.argv[2]))
