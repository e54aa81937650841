//! The types of generated expressions, as Rust spells them.

use fastrand::Rng;

pub const SIGNED: &[&str] = &["i8", "i16", "i32", "i64", "isize"];
pub const UNSIGNED: &[&str] = &["u8", "u16", "u32", "u64", "usize"];
pub const FLOATS: &[&str] = &["f32", "f64"];
const NAMED: &[&str] = &["Record", "Shape", "Level"];

pub fn pick(rng: &mut Rng, types: &[&str]) -> String {
    types[rng.usize(..types.len())].to_owned()
}

pub fn integer(rng: &mut Rng) -> String {
    pick(rng, &[SIGNED, UNSIGNED].concat())
}

pub fn scalar(rng: &mut Rng) -> String {
    pick(rng, &[SIGNED, UNSIGNED, FLOATS, FLOATS, &["bool"]].concat())
}

pub fn any(rng: &mut Rng) -> String {
    match rng.u8(..16) {
        0 => pick(rng, NAMED),
        1 => format!("Option<{}>", scalar(rng)),
        2 => format!("({}, {})", scalar(rng), scalar(rng)),
        _ => scalar(rng),
    }
}

pub fn is_scalar(ty: &str) -> bool {
    [SIGNED, UNSIGNED, FLOATS, &["bool"]].concat().contains(&ty)
}

/// The headings of the rules that make this type, and the types that it is made of.
pub fn analyse(ty: &str) -> (Vec<&str>, Vec<&str>) {
    let between = |start, end| ty.strip_prefix(start)?.strip_suffix(end);
    if let Some(element) = between("Option<", ">") {
        let mut kinds = vec!["option"];
        if SIGNED.contains(&element) || UNSIGNED.contains(&element) {
            kinds.push("option of integer");
        }
        (kinds, vec![element])
    } else if let Some(element) = between("Result<", ", u8>") {
        (vec!["result"], vec![element])
    } else if let Some(element) = between("[", "; 3]") {
        (vec!["array"], vec![element])
    } else if let Some(parts) = between("(", ")") {
        (vec!["tuple"], split_pair(parts).into())
    } else if SIGNED.contains(&ty) {
        (vec!["integer", "signed", ty], vec![])
    } else if UNSIGNED.contains(&ty) {
        (vec!["integer", "unsigned", ty], vec![])
    } else if FLOATS.contains(&ty) {
        (vec!["float", ty], vec![])
    } else {
        (vec![ty], vec![])
    }
}

fn split_pair(parts: &str) -> [&str; 2] {
    let mut depth = 0;
    let comma = parts.find(|letter| {
        depth += i32::from("<([".contains(letter)) - i32::from(">)]".contains(letter));
        letter == ',' && depth == 0
    });
    let comma = comma.expect("a tuple has two parts");
    [&parts[..comma], &parts[comma + 2..]]
}

pub fn literal(rng: &mut Rng, ty: &str) -> String {
    match ty {
        "bool" => rng.bool().to_string(),
        "f32" | "f64" => {
            let numbers = ["0.0", "-0.0", "0.1", "-2.5", "1e-40", "16777217.0", "3e38"];
            format!("({}{ty})", pick(rng, &numbers))
        }
        _ if SIGNED.contains(&ty) && rng.bool() => format!("(-{}{ty})", rng.u8(1..=128)),
        _ => format!(
            "{}{ty}",
            pick(rng, &["0", "1", "2", "7", "0x40", "0b1_0001", "127"])
        ),
    }
}
