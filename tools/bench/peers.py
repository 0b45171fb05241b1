"""The peers in Python. Usage: peers.py PEER [ARGUMENT ...]

Each peer has a function here that takes the arguments. peers.R says what is printed.
"""

import importlib
import os
import sys
import time
from pathlib import Path
from typing import Any, Callable

# Runs stop once they have taken this many seconds, as in timing.h.
PATIENCE = 5


def best_run(work: Callable[[], Any], runs: int, clock: Callable[[], float] = time.perf_counter) -> tuple[float, Any]:
    times: list[float] = []
    while len(times) < runs and sum(times) < PATIENCE:
        result = None  # The last result is freed outside the timing.
        start = clock()
        result = work()
        times.append(clock() - start)
    return min(times), result


def time_arb(flint: Any, task: str, n: str, *paths: str) -> None:
    def read_matrix(path: str) -> Any:
        words = Path(path).read_text(encoding="ascii").split()
        return flint.arb_mat([[flint.arb(word).mid() for word in words[i :: int(n)]] for i in range(int(n))])

    flint.ctx.prec = 113
    flint.ctx.threads = int(os.environ["OMP_NUM_THREADS"])
    a, *others = map(read_matrix, paths)
    b = others[0] if task == "product" else a**0
    # The approximate solver skips the error bounds, and is Arb's fastest.
    seconds, result = best_run(lambda: a * b if task == "product" else a.solve(b, algorithm="approx"), 3)
    print(seconds, abs(float(result[0, 0])))


def time_mpmath(mpmath: Any, expression: str, low: str, high: str, count: str) -> None:
    mpmath.mp.dps = 34
    f = eval(f"lambda x: {expression}", vars(mpmath))
    points = mpmath.linspace(mpmath.mpf(low), mpmath.mpf(high), int(count))
    seconds, results = best_run(lambda: [f(x) for x in points], 1, time.process_time)
    print(seconds, float(mpmath.fsum(results) / len(results)))


def time_openblas(numpy: Any, n: str, dtype: str) -> None:
    a, b = numpy.random.rand(2, int(n), int(n)).astype(dtype)
    print(best_run(lambda: a @ b, 40)[0])


def time_numpy(numpy: Any, path: str) -> None:
    print(best_run(lambda: numpy.load(path), 3)[0])


def time_pytorch(torch: Any, expression: str, path: str) -> None:
    """Saves the value of the expression, and times loading it."""
    torch.save(eval(expression, {"torch": torch}), path)
    print(best_run(lambda: torch.load(path), 3)[0])


def version(peer: str, module: Any) -> str:
    if peer == "OpenBLAS":
        (blas,) = [x for x in importlib.import_module("threadpoolctl").threadpool_info() if x["user_api"] == "blas"]
        assert blas["internal_api"] == "openblas"
        return f"OpenBLAS {blas['version']}"
    return f"{'python-flint' if peer == 'Arb' else peer} {module.__version__}"


PEERS: dict[str, tuple[str, Callable[..., None]]] = {
    "Arb": ("flint", time_arb),
    "mpmath": ("mpmath", time_mpmath),
    "NumPy": ("numpy", time_numpy),
    "OpenBLAS": ("numpy", time_openblas),
    "PyTorch": ("torch", time_pytorch),
}


def main(peer: str, *arguments: str) -> None:
    name, run = PEERS[peer]
    module = importlib.import_module(name)
    if arguments:
        run(module, *arguments)
    else:
        print(version(peer, module))


main(*sys.argv[1:])
