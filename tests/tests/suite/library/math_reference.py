"""Prints true values of the functions of `gpuca::math`, for the tests in `math.rs`.

Usage: math_reference.py SAMPLES_PER_FUNCTION > FILE. Needs mpmath.

A line holds the function, its arguments, the nearest f64 to the result, and how far the true
result lies above that, in units in the last place.
"""

import math
import random
import sys
from collections.abc import Callable

import mpmath  # type: ignore[import-untyped, import-not-found]

Arguments = tuple[float, ...]


def positive(lowest: int = -1074, highest: int = 1023) -> float:
    """Every binary exponent in the range is equally likely."""
    return math.ldexp(random.uniform(1, 2), random.randint(lowest, highest))


def signed(lowest: int = -1074, highest: int = 1023) -> float:
    return random.choice([-1, 1]) * positive(lowest, highest)


def angle() -> Arguments:
    near_a_zero = float(mpmath.pi / 2 * int(positive(0, 40)))
    return (random.choice([signed(-30, 4), signed(0, 35), signed(30), near_a_zero]),)


def exponent() -> Arguments:
    return (random.choice([signed(-60, 2), random.uniform(-745, 709.7)]),)


def base() -> Arguments:
    return (random.choice([positive(), positive(-2, 1), 1 + signed(-50, -2)]),)


def power() -> Arguments:
    (x,) = base()
    (logarithm,) = exponent()
    return x, logarithm / math.log(x)


def point() -> Arguments:
    size = random.choice([0, random.randint(-1070, 1019)])
    near = signed(size - 4, size + 4), signed(size - 4, size + 4)
    return random.choice([near, near, (signed(), signed())])


FUNCTIONS: dict[str, tuple[Callable[..., mpmath.mpf], Callable[[], Arguments]]] = {
    "sin": (mpmath.sin, angle),
    "cos": (mpmath.cos, angle),
    "exp": (mpmath.exp, exponent),
    "ln": (mpmath.log, base),
    "powf": (mpmath.power, power),
    "atan2": (mpmath.atan2, point),
}


def main() -> None:
    random.seed(1)
    mpmath.mp.prec = 160
    for name, (function, sample) in FUNCTIONS.items():
        for _ in range(int(sys.argv[1])):
            arguments = sample()
            true = function(*arguments)
            nearest = float(true)
            offset = float((true - nearest) / math.ulp(nearest))
            print(name, *arguments, nearest, f"{offset:.4f}")


if __name__ == "__main__":
    main()
