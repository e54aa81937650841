//! The top-level modules of each crate form layers: none imports another in a circle.
//!
//! It reads the paths that start with `crate` or climb to the root by `super`, and follows the
//! re-exports in `lib.rs`. Comments, strings and modules called `tests` do not count.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

/// For each top-level module, the others that it names.
type Imports = BTreeMap<String, BTreeSet<String>>;

fn tokens(stream: TokenStream) -> Vec<TokenTree> {
    stream.into_iter().collect()
}

fn parse(file: &Path) -> Vec<TokenTree> {
    tokens(fs::read_to_string(file).unwrap().parse().unwrap())
}

fn is(token: &TokenTree, text: &str) -> bool {
    !matches!(token, TokenTree::Group(_)) && token.to_string() == text
}

/// What follows `word::` at the start.
fn after<'a>(path: &'a [TokenTree], word: &str) -> Option<&'a [TokenTree]> {
    match path {
        [first, colon, other, rest @ ..] if is(first, word) && is(colon, ":") && is(other, ":") => {
            Some(rest)
        }
        _ => None,
    }
}

/// The first name of a path, or of each path in braces.
fn heads(path: &[TokenTree]) -> Vec<String> {
    match path.first() {
        Some(TokenTree::Ident(name)) => vec![name.to_string()],
        Some(TokenTree::Group(group)) => {
            let paths = tokens(group.stream());
            paths
                .split(|token| is(token, ","))
                .flat_map(heads)
                .collect()
        }
        _ => Vec::new(),
    }
}

/// The names in the crate's root that code at this depth of modules uses.
fn root_names(code: &[TokenTree], depth: usize) -> Vec<String> {
    let mut names = Vec::new();
    for (at, token) in code.iter().enumerate() {
        let (before, rest) = code.split_at(at);
        if let TokenTree::Group(group) = token {
            let depth = match before {
                [.., word, name] if is(word, "mod") && is(name, "tests") => continue,
                [.., word, _] if is(word, "mod") && group.delimiter() == Delimiter::Brace => {
                    depth + 1
                }
                _ => depth,
            };
            names.extend(root_names(&tokens(group.stream()), depth));
        } else if !before.last().is_some_and(|last| is(last, "$")) {
            let climbed = || (0..depth).try_fold(rest, |path, _| after(path, "super"));
            names.extend(
                after(rest, "crate")
                    .or_else(climbed)
                    .map_or(Vec::new(), heads),
            );
        }
    }
    names
}

/// Calls `visit` with the code and the depth of each file of a module.
fn visit_files(path: &Path, depth: usize, visit: &mut impl FnMut(&[TokenTree], usize)) {
    if path.file_stem().is_some_and(|stem| stem == "tests") {
        return;
    }
    if path.is_dir() {
        for entry in fs::read_dir(path).unwrap() {
            let path = entry.unwrap().path();
            visit_files(&path, depth + usize::from(!path.ends_with("mod.rs")), visit);
        }
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        visit(&parse(path), depth);
    }
}

/// The names that a `use` tree brings in. A glob gives `*`.
fn leaves(tree: &[TokenTree]) -> Vec<String> {
    let leaves = tree
        .split(|token| is(token, ","))
        .flat_map(|path| match path.last() {
            Some(TokenTree::Group(group)) => leaves(&tokens(group.stream())),
            last => Vec::from_iter(last.map(TokenTree::to_string)),
        });
    leaves.collect()
}

/// The module behind each name that `lib.rs` imports from one. A glob is taken to bring in all
/// that the module declares with `pub`.
fn re_exports(source: &Path) -> BTreeMap<String, String> {
    let mut modules = BTreeMap::new();
    for item in parse(&source.join("lib.rs")).split(|token| is(token, ";")) {
        let Some(at) = item.iter().position(|token| is(token, "use")) else {
            continue;
        };
        let tree = &item[at + 1..];
        let tree = after(tree, "crate").or(after(tree, "self")).unwrap_or(tree);
        let trees = match tree {
            [TokenTree::Group(group)] => tokens(group.stream()),
            _ => tree.to_vec(),
        };
        for tree in trees.split(|token| is(token, ",")) {
            let (Some(module), mut names) = (heads(tree).pop(), leaves(tree)) else {
                continue;
            };
            if names == ["*"] {
                let paths = [source.join(&module), source.join(format!("{module}.rs"))];
                for path in paths.iter().filter(|path| path.exists()) {
                    visit_files(path, 1, &mut |code, _| {
                        let declared = code.windows(3).filter(|words| is(&words[0], "pub"));
                        names.extend(declared.map(|words| words[2].to_string()));
                    });
                }
            }
            modules.extend(names.into_iter().map(|name| (name, module.clone())));
        }
    }
    modules
}

fn imports(source: &Path) -> Imports {
    let (re_exports, mut imports) = (re_exports(source), Imports::new());
    for entry in fs::read_dir(source).unwrap() {
        let path = entry.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap();
        visit_files(&path, 1, &mut |code, depth| {
            let names = root_names(code, depth).into_iter();
            let used = names.map(|name| re_exports.get(&name).cloned().unwrap_or(name));
            let others = used.filter(|other| other != module);
            imports.entry(module.to_owned()).or_default().extend(others);
        });
    }
    imports
}

/// What is left once all modules that are on no circle, and between no two, are taken out.
fn circles(mut imports: Imports) -> Imports {
    loop {
        let before = imports.clone();
        imports.retain(|module, used| {
            used.retain(|other| before.contains_key(other));
            !used.is_empty() && before.values().any(|used| used.contains(module))
        });
        if imports == before {
            return imports;
        }
    }
}

#[test]
fn no_crate_has_modules_that_import_each_other_in_a_circle() {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let folders = fs::read_dir(&workspace).unwrap();
    let names = folders.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut crates: BTreeMap<_, _> = names
        .filter(|name| name.starts_with("gpuca-"))
        .map(|name| {
            let found = circles(imports(&workspace.join(&name).join("src")));
            (name, found)
        })
        .collect();
    assert!(crates.contains_key("gpuca-runtime"));
    crates.retain(|_, circles| !circles.is_empty());
    assert!(
        crates.is_empty(),
        "these modules import each other: {crates:#?}"
    );
}

#[test]
fn a_circle_is_found_through_each_kind_of_path() {
    let circle_with = |code: &str| {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("low")).unwrap();
        for (file, text) in [
            (
                "lib.rs",
                "mod high; mod low; pub use high::{Named as Alias}; pub use high::*;",
            ),
            (
                "high.rs",
                "use crate::low::Part; pub struct Named; pub struct Globbed;",
            ),
            ("low/mod.rs", "mod inner; pub struct Part;"),
            ("low/inner.rs", code),
        ] {
            fs::write(folder.path().join(file), text).unwrap();
        }
        Vec::from_iter(circles(imports(folder.path())).into_keys())
    };
    for code in [
        "use crate::{low::Part, high::Named};",
        "fn f() { crate::Alias; }",
        "use crate::Globbed;",
        "use super::super::high;",
        "mod nested { use super::super::super::high; }",
    ] {
        assert_eq!(circle_with(code), ["high", "low"], "{code}");
    }
    for code in [
        "/// [`crate::Alias`]\nconst TEXT: &str = \"crate::high\";",
        "use super::high;",
        "mod tests { use crate::high; }",
    ] {
        assert!(circle_with(code).is_empty(), "{code}");
    }
}
