"""Writes a crate's API as text: each item with its members and its impls."""

from collections import defaultdict
from collections.abc import Iterator

from crates import Crate, Item, Key
from syntax import Json, Syntax, variant, wrap

UNSTABLE_TRAITS = {"Freeze", "StructuralPartialEq", "TrivialClone", "UnsafeUnpin"}


def indent(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def references(value: Json) -> Iterator[Json]:
    """The paths in a type or a trait, outermost first."""
    if isinstance(value, dict) and "path" in value and "id" in value:
        yield value
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from references(part)


class Listing:
    def __init__(self, crates: dict[str, Crate], public: set[Key]) -> None:
        self.crates, self.public = crates, public
        self.public_names = {key[-1] for key in public}

    def is_hidden(self, key: Key) -> bool:
        return key[0] in self.crates and key not in self.public

    def syntax(self, crate: Crate) -> Syntax:
        def name_of(reference: Json) -> str:
            path = crate.key(reference)
            if self.is_hidden(path):
                return f"hidden::{path[-1]}"
            if path in self.public:
                return path[-1]
            if path[0] not in ("std", "core", "alloc"):
                return f"{path[0]}::{path[-1]}"
            return f"{path[1]}::{path[-1]}" if path[-1] in self.public_names else path[-1]

        return Syntax(name_of)

    def text(self, exports: list[tuple[str, Item]], crates: list[Crate]) -> str:
        """Of these items, with the impls that these crates have for them."""
        paths, items = defaultdict(list), {}
        for path, item in sorted(exports, key=lambda export: ("::prelude::" in export[0], export[0])):
            paths[item.key, item.kind].append(path)
            items[item.key, item.kind] = item
        impls = defaultdict(list)
        for impl in (impl for crate in crates for impl in crate.impls()):
            impls[self.owner(impl, {key for key, _ in items})].append(impl)

        paragraphs = []
        for (key, kind), item in sorted(
            items.items(), key=lambda it: (paths[it[0]][0].rsplit("::", 1), it[0][1])
        ):
            first, *others = paths[key, kind]
            lines = self.item(item, first) + indent([f"also {path}" for path in others])
            if kind in ("struct", "enum", "trait"):
                lines += indent(self.impls(impls[key], under_trait=kind == "trait"))
            paragraphs.append("\n".join(lines) + "\n")
        return "\n".join(paragraphs)

    def owner(self, impl: Item, listed: set[Key]) -> Key | None:
        """The item under which an impl is listed: its type, or else its trait."""
        sides = [[impl.crate.key(it) for it in references(impl.inner[side])] for side in ("for", "trait")]
        if any(side and self.is_hidden(side[0]) for side in sides):
            return None
        if sides[1] and sides[1][0][-1] in UNSTABLE_TRAITS:
            return None
        return next((key for side in sides for key in side if key in listed), None)

    def impls(self, impls: list[Item], under_trait: bool) -> list[str]:
        inherent: dict[str, list[Item]] = defaultdict(list)
        bare, full = defaultdict(set), []
        for impl in impls:
            it, syntax = impl.inner, self.syntax(impl.crate)
            start, target = f"impl{syntax.parameters(it['generics'])}", syntax.type(it["for"])
            clause, members = syntax.clause(it["generics"]), impl.members(it["items"])
            if not it["trait"]:
                inherent[f"{start} {target}{clause}"] += members
                continue
            trait = "!" * it["is_negative"] + syntax.path(it["trait"])
            types = [self.item(member)[0] for member in members if member.kind == "assoc_type"]
            if types:
                full.append(f"{start} {trait} for {target}{clause} {{ {'; '.join(sorted(types))} }}")
            elif under_trait:
                bare[f"{start} {trait} for ", clause].add(target)
            else:
                bare[f"{start} ", f" for {target}{clause}"].add(trait)
        lines = []
        for header, members in sorted(inherent.items()):
            lines += [header, *indent(self.members(members))] if members else []
        # Impls that differ in one name share a line.
        full += [wrap(start, sorted(names), end) for (start, end), names in bare.items()]
        return lines + sorted(full)

    def members(self, members: list[Item]) -> list[str]:
        return [line for it in sorted(members, key=lambda it: it.json["name"]) for line in self.item(it)]

    def item(self, item: Item, name: str | None = None) -> list[str]:
        first, *rest = self.declaration(item, name or item.json["name"])
        has_private_fields = item.kind == "struct" and ".." in rest
        return [attributes(item, with_layout=not has_private_fields) + first, *indent(rest)]

    def declaration(self, item: Item, name: str) -> list[str]:
        it, syntax = item.inner, self.syntax(item.crate)
        generics = it.get("generics") if isinstance(it, dict) else None
        named = name + (syntax.parameters(generics) if generics else "")
        clause = syntax.clause(generics) if generics else ""
        match item.kind:
            case "function":
                return [syntax.function(name, it)]
            case "constant":
                return [
                    f"const {name}: {syntax.type(it['type'])} = {it['const']['value'] or it['const']['expr']}"
                ]
            case "assoc_const":
                return [f"const {name}: {syntax.type(it['type'])}"]
            case "type_alias" | "assoc_type":
                value = f" = {syntax.type(it['type'])}" if it["type"] else ""
                return [f"type {named}{syntax.bounds(it.get('bounds', []), ': ')}{clause}{value}"]
            case "struct":
                return [f"struct {named}{clause}", *self.fields(item)]
            case "variant":
                discriminant = f" = {it['discriminant']['value']}" if it["discriminant"] else ""
                return [name + wrap(" { ", self.fields(item), " }") + discriminant]
            case "enum":
                return [
                    f"enum {named}{clause}",
                    *(self.item(each)[0] for each in item.members(it["variants"])),
                ]
            case "trait":
                start = (
                    f"{'unsafe ' * it['is_unsafe']}trait {named}{syntax.bounds(it['bounds'], ': ')}{clause}"
                )
                return [start, *["dyn compatible"] * it["is_dyn_compatible"], *self.trait_members(item)]
            case "proc_macro":
                forms = {"attr": f"#[{name}]", "derive": f"#[derive({name})]", "bang": f"{name}!"}
                return [f"macro {forms[it['kind']]}{wrap(' with #[', it['helpers'], ']')}"]
            case "macro":
                return [f"macro {name}!", *it.splitlines()[1:-1]]
        raise ValueError(f"cannot print the {item.kind} `{name}`")

    def fields(self, item: Item) -> list[str]:
        _, shape = variant(item.inner["kind"])
        is_named = isinstance(shape, dict)
        ids = shape["fields"] if is_named else shape or []
        fields, syntax = item.members(ids), self.syntax(item.crate)
        has_more = len(fields) < len(ids) or is_named and shape["has_stripped_fields"]
        return [f"{it.json['name']}: {syntax.type(it.inner)}" for it in fields] + [".."] * has_more

    def trait_members(self, trait: Item) -> list[str]:
        def is_provided(member: Item) -> bool:
            return bool(
                member.inner[
                    {"function": "has_body", "assoc_const": "value", "assoc_type": "type"}[member.kind]
                ]
            )

        members = list(filter(None, map(trait.crate.item, trait.inner["items"])))
        shown = sorted((it for it in members if it.is_shown), key=lambda it: it.json["name"])
        lines = [self.item(it)[0] + " { provided }" * is_provided(it) for it in shown]
        return lines + ["needs hidden members"] * any(
            not it.is_shown and not is_provided(it) for it in members
        )


def attributes(item: Item, with_layout: bool) -> str:
    """Those that users' code can depend on."""
    words = ["deprecated"] * bool(item.json["deprecation"])
    for kind, it in map(variant, item.json["attrs"]):
        if kind in ("non_exhaustive", "must_use"):
            words.append(kind)
        elif kind == "repr" and with_layout:
            sizes = [f"{word}({it[word]})" for word in ("align", "packed") if it[word]]
            words.append(f"repr({', '.join(filter(None, [it['kind'], it['int'], *sizes]))})")
    return "".join(f"#[{word}] " for word in sorted(words))
