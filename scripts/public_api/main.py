"""Compares the public API with the snapshots in api/. With --update, it writes them."""

import argparse
import difflib
import re
import sys
from pathlib import Path

from crates import document, exports
from listing import Listing

ROOT = Path(__file__).resolve().parents[2]

# Each snapshot, and the crates whose impls it shows. The first one's exports are listed.
SNAPSHOTS = {
    "gpuca": ["gpuca", "gpuca_core", "gpuca_ir", "gpuca_runtime", "gpuca_macros"],
    "gpuca-kernels": ["gpuca_kernels"],
    "macros": ["gpuca_first_program"],
}
MACRO_SAMPLE = "tests/first-program/src/lib.rs"

UPDATE = "python3 scripts/public_api/main.py --update"
HEADER = f"// Written by `{UPDATE}`. `hidden::` marks what users cannot name.\n\n"


def macro_arguments() -> str:
    """The attributes in the sample, all of which the macros have just accepted."""
    # One level of brackets may nest in an attribute.
    pattern = r"#\[(?:gpuca|specialize)(?:[^][]|\[[^]]*\])*\]"
    attributes = re.findall(pattern, (ROOT / MACRO_SAMPLE).read_text())
    found = sorted({" ".join(it.split()).replace("( ", "(").replace(" )", ")") for it in attributes})
    return (
        f"// In {MACRO_SAMPLE}, the macros take these and make what follows.\n\n" + "\n".join(found) + "\n\n"
    )


def snapshots() -> dict[Path, str]:
    crates = document(ROOT, [name for names in SNAPSHOTS.values() for name in names])
    exported = {file: exports(crates[names[0]].root, names[0], crates) for file, names in SNAPSHOTS.items()}
    listing = Listing(crates, {item.key for items in exported.values() for _, item in items})
    return {
        ROOT / "api" / f"{file}.txt": HEADER
        + (macro_arguments() if file == "macros" else "")
        + listing.text(exported[file], [crates[name] for name in names])
        for file, names in SNAPSHOTS.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--update", action="store_true")
    update = parser.parse_args().update
    differences: list[str] = []
    for file, text in snapshots().items():
        if update:
            file.write_text(text)
        old = file.read_text() if file.exists() else ""
        name = str(file.relative_to(ROOT))
        differences += difflib.unified_diff(
            old.splitlines(), text.splitlines(), name, "the code", lineterm=""
        )
    if differences:
        print("\n".join(differences))
        sys.exit(f"The public API has changed. If that is meant, run `{UPDATE}`.")


if __name__ == "__main__":
    main()
