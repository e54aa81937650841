//! The build script: writes a batch of random functions, and kernels that call them.
//!
//! `GPUCA_FUZZ_FIRST` and `GPUCA_FUZZ_COUNT` choose the batch. A function's number is its seed.

mod expression;
mod types;

use std::{env, fs, ops::Range, path::PathBuf};

use fastrand::Rng;

use expression::{Context, Rules, Writer};

const FUNCTIONS_PER_KERNEL: u32 = 25;
const RULES_PER_FUNCTION: usize = 6;

/// Functions from this number on compute an index. A batch has one for every two others.
const FIRST_INDEX_FUNCTION: u32 = 1_000_000;

fn main() {
    println!("cargo::rerun-if-changed=generator");
    let first = setting("GPUCA_FUZZ_FIRST", 0);
    let end = first + setting("GPUCA_FUZZ_COUNT", 100);
    let rules = Rules::load();
    let index_functions = FIRST_INDEX_FUNCTION + first / 2..FIRST_INDEX_FUNCTION + end / 2;
    let (mut source, mut table) = ("struct Avoid;\n".to_owned(), String::new());
    for batch in [first..end, index_functions] {
        for number in batch.clone() {
            source += &(function(&rules, number) + &avoiding_kernel(number));
        }
        for start in batch.clone().step_by(FUNCTIONS_PER_KERNEL as usize) {
            let numbers = start..batch.end.min(start + FUNCTIONS_PER_KERNEL);
            source += &kernel(numbers.clone());
            table += &group(numbers);
        }
    }
    source += &format!("pub const GROUPS: &[Group] = &[\n{table}];\n");
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(folder.join("functions.rs"), source).expect("OUT_DIR is writable");
}

fn setting(name: &str, default: u32) -> u32 {
    println!("cargo::rerun-if-env-changed={name}");
    let parse = |text: String| {
        text.parse()
            .unwrap_or_else(|_| panic!("{name} must be a number"))
    };
    env::var(name).map_or(default, parse)
}

/// One line, so that a position names the function.
fn function(rules: &Rules, number: u32) -> String {
    let mut rng = Rng::with_seed(number.into());
    let (mut result, mutable) = (types::scalar(&mut rng), types::scalar(&mut rng));
    if number >= FIRST_INDEX_FUNCTION {
        "Index".clone_into(&mut result);
    }
    let context = Context {
        variables: vec![("m".to_owned(), mutable.clone())],
        size: RULES_PER_FUNCTION,
        depth: 0,
        in_closure: false,
    };
    let start = format!("let mut m = v.{mutable}.2;");
    let mut finish = bits("r", &result);
    if number < FIRST_INDEX_FUNCTION {
        finish += &format!(" ^ {}.rotate_left(29)", bits("m", &mutable));
    }
    let value = Writer {
        rules,
        rng,
        mutable,
    }
    .expression(&result, &context);
    format!(
        "#[gpuca_fn] fn function_{number}(v: &Inputs) -> u64 {{ {start} let r = {value}; {finish} }}\n"
    )
}

/// For `proofs.rs`.
fn avoiding_kernel(number: u32) -> String {
    format!(
        "#[gpuca_kernel(Avoid, value_of_{number}, threads = 1)]
        fn avoid_{number}(block: &mut Block, inputs: Inputs, avoided: u64) {{
            assert!(function_{number}(&inputs.moved(block.index() as u32)) != avoided);
        }}\n"
    )
}

fn bits(variable: &str, ty: &str) -> String {
    match ty {
        "f32" | "f64" => format!("tame64({variable} as f64).to_bits()"),
        _ => format!("({variable} as u64)"),
    }
}

fn kernel(numbers: Range<u32>) -> String {
    let first = numbers.start;
    let arms: String = numbers
        .map(|n| format!("{n} => function_{n}(v), "))
        .collect();
    format!(
        "struct From{first};
        #[gpuca_kernel(From{first}, default_kernel)]
        fn from_{first}(cases: &[Case], inputs: &[Inputs], results: Items<u64>) {{
            for (i, result) in results {{
                let v = &inputs[cases[i].input as usize];
                *result = match cases[i].function {{ {arms}_ => unreachable!() }};
            }}
        }}\n"
    )
}

fn group(numbers: Range<u32>) -> String {
    let first = numbers.start;
    let functions: String = numbers.map(|n| format!("function_{n}, ")).collect();
    format!(
        "Group {{ first: {first}, functions: &[{functions}], launch: |rt, cases, inputs, results| \
         From{first}::run_kernel_call_interface(rt, Grid::items(cases.len()), cases, inputs, results) }},\n"
    )
}
