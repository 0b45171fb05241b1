"""Times mpmath at 34 digits. Usage: special.py EXPRESSION_OF_X LOW HIGH COUNT

Prints the seconds for evenly spaced points, and the mean of the results.
"""

import sys
import time

import mpmath


def main(expression: str, low: str, high: str, count: str) -> None:
    mpmath.mp.dps = 34
    f = eval(f"lambda x: {expression}", vars(mpmath))
    points = mpmath.linspace(mpmath.mpf(low), mpmath.mpf(high), int(count))
    start = time.process_time()
    results = [f(x) for x in points]
    print(time.process_time() - start, float(mpmath.fsum(results) / len(results)))


main(*sys.argv[1:])
