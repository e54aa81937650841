"""Prints the types, bounds and signatures of rustdoc's JSON as Rust."""

from collections.abc import Callable, Iterable
from typing import Any

Json = Any


def variant(value: Json) -> tuple[str, Json]:
    """The tag and the contents of one of rustdoc's enums."""
    return (value, None) if isinstance(value, str) else next(iter(value.items()))


def wrap(opening: str, parts: Iterable[str], closing: str = "", separator: str = ", ") -> str:
    """Nothing if there are no parts."""
    text = separator.join(parts)
    return opening + text + closing if text else ""


class Syntax:
    def __init__(self, name_of: Callable[[Json], str]) -> None:
        """`name_of` names the item to which a path refers."""
        self.name_of = name_of

    def path(self, path: Json) -> str:
        return self.name_of(path) + self.arguments(path["args"])

    def arguments(self, arguments: Json) -> str:
        if arguments is None:
            return ""
        kind, it = variant(arguments)
        if kind == "parenthesized":
            return f"({', '.join(map(self.type, it['inputs']))}){self.output(it['output'])}"
        return wrap("<", [*map(self.term, it["args"]), *map(self.constraint, it["constraints"])], ">")

    def term(self, term: Json) -> str:
        kind, it = variant(term)
        if kind == "type":
            return self.type(it)
        return it if kind == "lifetime" else it["expr"]

    def constraint(self, constraint: Json) -> str:
        kind, it = variant(constraint["binding"])
        value = f" = {self.term(it)}" if kind == "equality" else self.bounds(it, ": ")
        return constraint["name"] + self.arguments(constraint["args"]) + value

    def type(self, ty: Json) -> str:
        match variant(ty):
            case ("generic" | "primitive", name):
                return "!" if name == "never" else name
            case ("resolved_path", it):
                return self.path(it)
            case ("tuple", parts):
                return f"({', '.join(map(self.type, parts))}{',' * (len(parts) == 1)})"
            case ("slice", it):
                return f"[{self.type(it)}]"
            case ("array", it):
                return f"[{self.type(it['type'])}; {it['len']}]"
            case ("borrowed_ref", it):
                lifetime = f"{it['lifetime']} " if it["lifetime"] else ""
                return f"&{lifetime}{'mut ' * it['is_mutable']}{self.type(it['type'])}"
            case ("raw_pointer", it):
                return f"*{'mut' if it['is_mutable'] else 'const'} {self.type(it['type'])}"
            case ("impl_trait", bounds):
                return self.bounds(bounds, "impl ")
            case ("dyn_trait", it):
                traits = [self.binder(each) + self.path(each["trait"]) for each in it["traits"]]
                return wrap("dyn ", filter(None, [*traits, it["lifetime"]]), separator=" + ")
            case ("function_pointer", it):
                inputs = ", ".join(self.type(each) for _, each in it["sig"]["inputs"])
                unsafe = "unsafe " * it["header"]["is_unsafe"]
                return f"{self.binder(it)}{unsafe}fn({inputs}){self.output(it['sig']['output'])}"
            case ("qualified_path", it):
                owner = self.type(it["self_type"])
                if it["trait"] and it["trait"]["path"]:
                    owner = f"<{owner} as {self.path(it['trait'])}>"
                return f"{owner}::{it['name']}{self.arguments(it['args'])}"
        raise ValueError(f"cannot print the type {ty}")

    def output(self, ty: Json) -> str:
        return f" -> {self.type(ty)}" if ty else ""

    def binder(self, owner: Json) -> str:
        return wrap("for<", map(self.parameter, owner["generic_params"]), "> ")

    def bounds(self, bounds: Json, opening: str) -> str:
        return wrap(opening, map(self.bound, bounds), separator=" + ")

    def bound(self, bound: Json) -> str:
        kind, it = variant(bound)
        if kind == "trait_bound":
            return self.binder(it) + "?" * (it["modifier"] == "maybe") + self.path(it["trait"])
        return it if kind == "outlives" else f"use<{', '.join(variant(each)[1] for each in it)}>"

    def parameter(self, parameter: Json) -> str:
        name, (kind, it) = parameter["name"], variant(parameter["kind"])
        if kind == "lifetime":
            return name + wrap(": ", it["outlives"], separator=" + ")
        if kind == "const":
            return f"const {name}: {self.type(it['type'])}" + wrap(" = ", [it["default"] or ""])
        default = f" = {self.type(it['default'])}" if it["default"] else ""
        return name + self.bounds(it["bounds"], ": ") + default

    def parameters(self, generics: Json) -> str:
        # An `impl Trait` argument is printed where it stands.
        own = [it for it in generics["params"] if not variant(it["kind"])[1].get("is_synthetic")]
        return wrap("<", map(self.parameter, own), ">")

    def clause(self, generics: Json) -> str:
        return wrap(" where ", map(self.predicate, generics["where_predicates"]))

    def predicate(self, predicate: Json) -> str:
        kind, it = variant(predicate)
        if kind == "lifetime_predicate":
            return it["lifetime"] + wrap(": ", it["outlives"], separator=" + ")
        return self.binder(it) + self.type(it["type"]) + self.bounds(it["bounds"], ": ")

    def function(self, name: str, function: Json) -> str:
        words = "".join(f"{it} " for it in ("const", "async", "unsafe") if function["header"][f"is_{it}"])
        inputs = ", ".join(self.input(*each) for each in function["sig"]["inputs"])
        generics = function["generics"]
        rest = self.output(function["sig"]["output"]) + self.clause(generics)
        return f"{words}fn {name}{self.parameters(generics)}({inputs}){rest}"

    def input(self, name: str, ty: Json) -> str:
        text = self.type(ty)
        is_shorthand = name == "self" and text.endswith("Self")
        return text.removesuffix("Self") + name if is_shorthand else f"{name}: {text}"
