"""Derives the constants and the minimax polynomials of `gpuca::math`.

Usage: math_constants.py, which rewrites both `constants.rs` in `gpuca-core/src/math`. Needs mpmath
and rustfmt.
"""

import struct
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import mpmath as mp  # type: ignore[import-untyped, import-not-found]

mp.mp.prec = 320
ONE = mp.mpf(1)
GRID_POINTS = 600

# An argument, the value to approximate there, and the weight of an error.
Sample = tuple[mp.mpf, mp.mpf, mp.mpf]


@dataclass
class Format:
    folder: str
    digits: int
    exponent_bits: int

    def rounded(self, value: mp.mpf, spare_digits: int = 0, rounding: str = "n") -> mp.mpf:
        return mp.fadd(value, 0, prec=self.digits - spare_digits, rounding=rounding)

    def literal(self, value: mp.mpf) -> str:
        """The shortest decimal that rounds to the same number."""
        exact = float(self.rounded(value))
        code = "f" if self.digits == 24 else "d"
        decimals = (float(f"{exact:.{places}e}") for places in range(17))
        return repr(next(it for it in decimals if struct.pack(code, it) == struct.pack(code, exact)))


@dataclass
class Fit:
    name: str
    meaning: str
    interval: tuple[float, float]
    function: Callable[[mp.mpf], mp.mpf]
    # Turns an error of the polynomial into a relative error of the result.
    weight: Callable[[mp.mpf], mp.mpf]
    # The error must be below 2 to the minus this.
    bits: float


def errors(samples: list[Sample], coefficients: list[mp.mpf]) -> list[mp.mpf]:
    return [weight * (mp.polyval(coefficients, x) - value) for x, value, weight in samples]


def alternating_peaks(error: list[mp.mpf], level: mp.mpf, count: int) -> list[int]:
    peaks: list[int] = []
    for index, value in enumerate(error):
        if abs(value) < 0.999 * level:
            continue
        if not peaks or (value < 0) != (error[peaks[-1]] < 0):
            peaks.append(index)
        elif abs(value) > abs(error[peaks[-1]]):
            peaks[-1] = index
    while len(peaks) > count:
        peaks.pop(0 if abs(error[peaks[0]]) < abs(error[peaks[-1]]) else -1)
    return peaks


def remez(samples: list[Sample], terms: int) -> list[mp.mpf]:
    """The exchange algorithm on a grid. The highest power comes first."""
    peaks = [(2 * index + 1) * len(samples) // (2 * terms + 2) for index in range(terms + 1)]
    for _ in range(40):
        rows = [
            [samples[peak][0] ** power for power in reversed(range(terms))] + [(-1) ** row / samples[peak][2]]
            for row, peak in enumerate(peaks)
        ]
        *coefficients, level = mp.lu_solve(rows, [samples[peak][1] for peak in peaks])
        error = errors(samples, coefficients)
        if max(map(abs, error)) < 1.02 * abs(level):
            return coefficients
        peaks = alternating_peaks(error, abs(level), terms + 1)
    raise ArithmeticError("the exchange does not converge")


def representable(samples: list[Sample], terms: int, real: Format) -> list[mp.mpf]:
    """Rounds the lowest coefficients one at a time, so that the others make up for it."""
    fixed: list[mp.mpf] = []
    while len(fixed) < min(3, terms - 1):
        lowest = real.rounded(remez(samples, terms - len(fixed))[-1])
        fixed.insert(0, lowest)
        samples = [(x, (value - lowest) / x, weight * abs(x)) for x, value, weight in samples]
    return [real.rounded(it) for it in remez(samples, terms - len(fixed))] + fixed


def polynomial(fit: Fit, real: Format) -> str:
    """The shortest one that is accurate enough before its coefficients are rounded."""
    low, high = fit.interval
    angles = (mp.pi * (index + 0.5) / GRID_POINTS for index in range(GRID_POINTS))
    grid = (low + (high - low) * (1 - mp.cos(angle)) / 2 for angle in angles)
    samples = [(x, fit.function(x), abs(fit.weight(x))) for x in grid]

    def bits(coefficients: list[mp.mpf]) -> float:
        return float(-mp.log(max(map(abs, errors(samples, coefficients))), 2))

    terms = 2
    while (missing := fit.bits - bits(remez(samples, terms))) > 0:
        terms += max(1, int(missing / 12))
    coefficients = representable(samples, terms, real)
    return (
        f"/// {fit.meaning} The error is 2^-{bits(coefficients):.1f}.\n"
        f"pub const {fit.name}: [Real; {terms}] = [{', '.join(map(real.literal, coefficients))}];"
    )


def odd(name: str, function: Callable[[mp.mpf], mp.mpf], end: float, bits: float) -> Fit:
    return Fit(
        name,
        f"`{name.lower()} x = x + x³ P(x²)` up to {end}.",
        (0, end * end),
        lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: z * mp.sqrt(z) / function(mp.sqrt(z)),
        bits,
    )


def erf_limit(real: Format) -> float:
    """From here on, `erf` rounds to 1."""
    return 4.0 if real.digits == 24 else 6.0


def fits(real: Format) -> Iterator[Fit]:
    digits = real.digits
    # Each interval has a margin for the rounding of the reduction.
    half_ln_2, eighth_turn, near_one = 0.3467, 0.79, (-0.293, 0.4143)

    def exp_tail(x: mp.mpf) -> mp.mpf:
        return (mp.expm1(x) - x) / x**2

    around_zero = (-half_ln_2, half_ln_2)
    yield Fit("EXP", "`e^x = 1 + x + x² P(x)`.", around_zero, exp_tail, lambda x: x * x / mp.exp(x), digits + 4)
    yield Fit(
        "EXP_M1", "The same, relative to `e^x - 1`.", around_zero, exp_tail, lambda x: x * x / mp.expm1(x), digits + 4
    )
    yield Fit("EXP2", "`2^x = 1 + x P(x)`.", (-0.5, 0.5), lambda x: (2**x - 1) / x, lambda x: x / 2**x, digits + 3)
    yield odd("SINH", mp.sinh, half_ln_2, digits + 3)
    yield Fit(
        "COSH",
        "`cosh x = 1 + x² P(x²)`.",
        (0, half_ln_2**2),
        lambda z: (mp.cosh(mp.sqrt(z)) - 1) / z,
        lambda z: z,
        digits + 4,
    )
    yield odd("TANH", mp.tanh, 1, digits + 3)
    yield Fit(
        "LN",
        "`ln(1 + x) = x - x²/2 + x³ P(x)`.",
        near_one,
        lambda x: (mp.log1p(x) - x + x * x / 2) / x**3,
        lambda x: x**3 / mp.log1p(x),
        digits + 3,
    )
    yield Fit(
        "ATANH",
        "`atanh x = x + x³/3 + x⁵ P(x²)`.",
        (0, 0.1716**2),
        lambda z: (mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 1 - z / 3) / z**2,
        lambda z: z * z,
        # A power multiplies the error by up to the logarithm of the largest number.
        digits + real.exponent_bits + 3,
    )
    yield odd("SIN", mp.sin, eighth_turn, digits + 3)
    yield Fit(
        "COS",
        "`cos x = 1 - x²/2 + x⁴ P(x²)`.",
        (0, eighth_turn**2),
        lambda z: (mp.cos(mp.sqrt(z)) - 1 + z / 2) / z**2,
        lambda z: z * z / mp.cos(mp.sqrt(z)),
        digits + 4,
    )
    yield odd("ASIN", mp.asin, 0.5, digits + 3)
    yield odd("ATAN", mp.atan, 0.5, digits + 4)
    yield Fit(
        "INVERSE_CBRT",
        "`1 / cbrt(1 + x) = P(x)`, to half the digits.",
        near_one,
        lambda x: 1 / mp.cbrt(1 + x),
        lambda x: mp.cbrt(1 + x),
        digits / 2 + 3.5,
    )
    yield Fit(
        "ERF",
        "`erf x = x + x P(x²)` up to 1.",
        (0, 1),
        lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1,
        lambda z: mp.sqrt(z) / mp.erf(mp.sqrt(z)),
        digits + 3,
    )
    yield Fit(
        "ERF_TAIL",
        "`erf(1 + x) = 1 - e^P(x)` up to [`ERF_LIMIT`].",
        (0, erf_limit(real) - 1),
        lambda x: mp.log(mp.erfc(1 + x)),
        lambda x: mp.erfc(1 + x),
        digits + 3,
    )


def constants(real: Format) -> Iterator[str]:
    def pair(name: str, value: mp.mpf, spare_digits: int = 0) -> str:
        high = real.rounded(value, spare_digits)
        note = f"/// `high` times an integer of {spare_digits} bits is exact.\n" if spare_digits else ""
        parts = f"{real.literal(high)}, {real.literal(value - high)}"
        return f"{note}pub const {name}: Precise = Precise::constant({parts});"

    yield pair("LN_2", mp.ln2)
    yield pair("LOG2_E", 1 / mp.ln2)
    yield pair("LOG10_E", 1 / mp.ln10)
    yield pair("THIRD", ONE / 3)
    yield pair("SHORT_LN_2", mp.ln2, real.exponent_bits)
    yield pair("SHORT_LOG10_2", mp.log10(2), real.exponent_bits)
    yield pair("EIGHTH_TURN", mp.pi / 4, 2)
    yield f"pub const CBRT_2: Real = {real.literal(mp.cbrt(2))};"
    yield f"pub const CBRT_HALF: Real = {real.literal(mp.cbrt(0.5))};"
    yield f"pub const ERF_LIMIT: Real = {erf_limit(real)};"
    yield f"pub const FRAC_2_PI: Real = {real.literal(2 / mp.pi)};"

    first = real.rounded(mp.pi / 2, rounding="d")
    second = real.rounded(mp.pi / 2 - first, rounding="d")
    parts = ", ".join(map(real.literal, [first, second, mp.pi / 2 - first - second]))
    yield "/// Their sum is π/2. All are positive, so that subtracting none of each keeps the sign of -0."
    yield f"pub const QUARTER_TURN: [Real; 3] = [{parts}];"

    width, count, zeros = (32, 7, 8) if real.digits == 24 else (64, 20, 64)
    with mp.workprec(1400):
        digits = int(mp.ldexp(2 / mp.pi, width * count - zeros))
    words = (digits >> width * index & (1 << width) - 1 for index in reversed(range(count)))
    listed = ", ".join(f"0x{word:0{width // 4 * 5 // 4 - 1}_X}" for word in words)
    yield f"/// The binary digits of 2/π, with {zeros} zeros before the point."
    yield f"pub const DIGITS_OF_2_OVER_PI: [u{width}; {count}] = [{listed}];"


def main() -> None:
    for real in Format("single", 24, 8), Format("double", 53, 11):
        lines = [
            "//! Written by `scripts/math_constants.py`. A polynomial `P` starts at its highest power, and its",
            "//! error is relative to the function's result.\n",
            "#![allow(clippy::approx_constant)]\n",
            "use super::{Real, shared::Precise};\n",
            *constants(real),
            "",
            *(polynomial(fit, real) for fit in fits(real)),
        ]
        path = Path(__file__).parent.parent / "gpuca-core/src/math" / real.folder / "constants.rs"
        path.write_text("\n".join(lines) + "\n")
        subprocess.run(["rustfmt", "--edition", "2024", path], check=True)


if __name__ == "__main__":
    main()
