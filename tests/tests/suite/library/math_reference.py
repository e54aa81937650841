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
    return (random.choice([signed(-30, 4), signed(-1, 3), signed(0, 35), signed(30), near_a_zero]),)


def anything() -> Arguments:
    return (random.choice([signed(), signed(-30, 30), signed(-3, 2), signed(-2, 1)]),)


def within(low: float, high: float) -> Callable[[], Arguments]:
    return lambda: (random.choice([signed(-60, 2), signed(-3, 1), random.uniform(low, high)]),)


def below_one() -> Arguments:
    near_one = random.choice([-1, 1]) * (1 - positive(-52, -2))
    return (random.choice([signed(-60, -1), signed(-3, -1), random.uniform(-1, 1), near_one]),)


def above_one() -> Arguments:
    return (1 + random.choice([positive(-52, 1022), positive(-52, 30), positive(-6, 2)]),)


def above_minus_one() -> Arguments:
    return random.choice([below_one(), (positive(),), (positive(-3, 55),)])


def base() -> Arguments:
    return (random.choice([positive(), positive(-2, 1), 1 + signed(-50, -2)]),)


def power() -> Arguments:
    (x,) = base()
    (logarithm,) = within(-745, 709.7)()
    return x, logarithm / math.log(x)


def point() -> Arguments:
    size = random.choice([0, random.randint(-1070, 1018)])
    near = signed(size - 4, size + 4), signed(size - 4, size + 4)
    return random.choice([near, near, (signed(highest=1022), signed(highest=1022))])


FUNCTIONS: dict[str, tuple[Callable[..., mpmath.mpf], Callable[[], Arguments]]] = {
    "sin": (mpmath.sin, angle),
    "cos": (mpmath.cos, angle),
    "tan": (mpmath.tan, angle),
    "asin": (mpmath.asin, below_one),
    "acos": (mpmath.acos, below_one),
    "atan": (mpmath.atan, anything),
    "atan2": (mpmath.atan2, point),
    "sinh": (mpmath.sinh, within(-710.4, 710.4)),
    "cosh": (mpmath.cosh, within(-710.4, 710.4)),
    "tanh": (mpmath.tanh, within(-20, 20)),
    "asinh": (mpmath.asinh, anything),
    "acosh": (mpmath.acosh, above_one),
    "atanh": (mpmath.atanh, below_one),
    "exp": (mpmath.exp, within(-745, 709.7)),
    "exp2": (lambda x: mpmath.power(2, x), within(-1074, 1023.9)),
    "exp_m1": (mpmath.expm1, within(-60, 709.7)),
    "ln": (mpmath.log, base),
    "ln_1p": (mpmath.log1p, above_minus_one),
    "log2": (lambda x: mpmath.log(x, 2), base),
    "log10": (mpmath.log10, base),
    "powf": (mpmath.power, power),
    "cbrt": (lambda x: mpmath.sign(x) * mpmath.cbrt(abs(x)), anything),
    "hypot": (mpmath.hypot, point),
    "erf": (mpmath.erf, within(-6.5, 6.5)),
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
