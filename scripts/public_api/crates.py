"""Has rustdoc describe the workspace's libraries, and finds what users can name in them."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from syntax import Json, variant

FORMAT_VERSION = 57  # Rust 1.95's

# The path at which an item is defined, which is the same from whichever crate it is seen.
Key = tuple[str, ...]


@dataclass(frozen=True)
class Item:
    crate: "Crate"
    json: Json

    @property
    def kind(self) -> str:
        return variant(self.json["inner"])[0]

    @property
    def inner(self) -> Json:
        return variant(self.json["inner"])[1]

    @property
    def key(self) -> Key:
        if self.kind == "proc_macro":
            return self.crate.name, self.json["name"]
        return self.crate.key(self.json)

    @property
    def is_shown(self) -> bool:
        is_hidden = any("#[doc(hidden)]" in str(attribute) for attribute in self.json["attrs"])
        return self.json["visibility"] in ("public", "default") and not is_hidden

    def members(self, ids: list[int | None]) -> list["Item"]:
        """Those of these that are part of the API."""
        return [item for item in map(self.crate.item, ids) if item and item.is_shown]


class Crate:
    def __init__(self, file: Path) -> None:
        self.name = file.stem
        self.json = json.loads(file.read_text())
        if self.json["format_version"] != FORMAT_VERSION:
            sys.exit("this rustdoc writes another format than Rust 1.95's; set RUSTUP_TOOLCHAIN=1.95")
        self.root = Item(self, self.json["index"][str(self.json["root"])])

    def item(self, number: int | None) -> Item | None:
        found = self.json["index"].get(str(number))
        return Item(self, found) if found else None

    def key(self, reference: Json) -> Key:
        """Of an item, or of the one that a path refers to."""
        summary = self.json["paths"].get(str(reference["id"]))
        return tuple(summary["path"]) if summary else (self.name, reference["path"].split("::")[-1])

    def impls(self) -> list[Item]:
        """Its own, with the auto traits of its types, and without copies of blanket impls."""
        items = (Item(self, it) for it in self.json["index"].values() if it["crate_id"] == 0)
        return [it for it in items if it.kind == "impl" and it.is_shown and not it.inner["blanket_impl"]]


def document(root: Path, names: list[str]) -> dict[str, Crate]:
    with tempfile.TemporaryDirectory() as folder:
        # JSON is an unstable option. Only rustdoc may see the variable, or cargo rebuilds everything.
        rustdoc = Path(folder) / "rustdoc"
        rustdoc.write_text('#!/bin/sh\nRUSTC_BOOTSTRAP=1 exec rustdoc "$@"\n')
        rustdoc.chmod(0o755)
        flags = "-Zunstable-options --output-format=json --document-hidden-items --document-private-items --cap-lints=allow"
        environment = os.environ | {"RUSTDOC": str(rustdoc), "RUSTDOCFLAGS": flags}
        command = ["cargo", "doc", "--quiet", "--workspace", "--no-deps", "--lib"]
        if subprocess.run(command, cwd=root, env=environment).returncode != 0:
            sys.exit("rustdoc failed")
    command = ["cargo", "metadata", "--no-deps", "--format-version=1"]
    target = Path(json.loads(subprocess.check_output(command, cwd=root))["target_directory"])
    return {name: Crate(target / "doc" / f"{name}.json") for name in names}


def children(module: Item, crates: dict[str, Crate]) -> Iterator[tuple[str, Item, bool]]:
    """Each name in a module, what it stands for once re-exports are followed, and if it is shown."""
    for item in filter(None, map(module.crate.item, module.inner["items"])):
        if item.kind == "use":
            for target in imported(item, crates):
                if item.inner["is_glob"]:
                    yield from (
                        (name, it, shown and item.is_shown) for name, it, shown in children(target, crates)
                    )
                else:
                    yield item.inner["name"], target, item.is_shown and target.is_shown
        elif item.kind not in ("impl", "extern_crate"):
            yield item.json["name"], item, item.is_shown


def imported(use: Item, crates: dict[str, Crate]) -> list[Item]:
    if own := use.crate.item(use.inner["id"]):
        return [own]
    summary = use.crate.json["paths"][str(use.inner["id"])]
    if summary["path"][0] not in crates:
        if use.is_shown:
            sys.exit(f"`{use.inner['source']}` is re-exported from outside the workspace")
        return []
    crate = crates[summary["path"][0]]
    if summary["kind"].startswith("proc_"):
        # rustdoc's table of paths has other numbers for these than its index.
        found = [
            it
            for it in crate.root.members(crate.root.inner["items"])
            if it.json["name"] == summary["path"][-1]
        ]
    else:
        wanted = summary | {"crate_id": 0}
        found = list(
            filter(
                None, (crate.item(int(number)) for number, it in crate.json["paths"].items() if it == wanted)
            )
        )
    if not found and use.is_shown:
        sys.exit(f"cannot find `{use.inner['source']}`")
    return found


def exports(module: Item, path: str, crates: dict[str, Crate]) -> list[tuple[str, Item]]:
    """Everything under a module that is shown, with its path."""
    found = []
    for name, item, is_shown in children(module, crates):
        if is_shown and item.kind == "module":
            found += exports(item, f"{path}::{name}", crates)
        elif is_shown:
            found.append((f"{path}::{name}", item))
    return found
