"""Prints the digest that core_test.cpp expects of its quad products, from Python's exact integers."""

MASK = 2**64 - 1
state = 1


def draw() -> int:
    global state
    state = (state * 6364136223846793005 + 1442695040888963407) & MASK
    return state ^ state >> 29


def entry(spread: int) -> int:
    """A quad, times 2^112."""
    high, low, power = draw(), draw(), draw() % spread
    return (-1) ** (high >> 63) * (2**112 + (high % 2**48 << 64) + low) << power


def nearest_bits(total: int) -> int:
    """Of total / 2^224, in binary128."""
    dropped = abs(total).bit_length() - 113
    kept, rest = divmod(abs(total), 2**dropped)
    kept += 2 * rest + kept % 2 > 2**dropped
    return ((total < 0) << 127) + (16383 + dropped - 113 << 112) + kept


digest = 0
for spread in (1, 40, 900):
    a = [[entry(spread) for _ in range(300)] for _ in range(41)]
    b = [[entry(spread) for _ in range(300)] for _ in range(53)]
    for row in a:
        for column in b:
            bits = nearest_bits(sum(x * y for x, y in zip(row, column)))
            digest = ((digest * 1000003 + (bits >> 64)) * 1000003 + bits) & MASK
print(hex(digest))
