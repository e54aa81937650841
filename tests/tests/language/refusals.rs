//! What only the first launch can refuse. It does so on every back end, on the author's line.

#![allow(unused_braces, unused_parens, unreachable_patterns)]

use gpuca::prelude::*;
use gpuca_tests::{assert_error, on_backends};

/// Defines a test that a kernel with this body is refused with these words. The kernel is generic,
/// so that it is not among the registered ones, which must all compile.
macro_rules! refused {
    ($(fn $name:ident($x:ident) $body:block => $words:literal;)*) => {$(
        mod $name {
            use super::*;

            struct Case;

            #[gpuca_kernel(Case, default_kernel)]
            fn kernel<const X: u32>(out: Items<u32>) {
                for (_, out) in out {
                    let $x = X;
                    *out = $body;
                }
            }

            fn on(rt: &Runtime) -> gpuca::Result<()> {
                let launch = || Case::run_kernel_call_interface::<1>(rt, Grid::items(1), &mut rt.zeroed(1)?);
                assert_error(launch(), $words);
                assert_error(launch(), "refusals.rs:");
                Ok(())
            }

            on_backends!(on);
        }
    )*};
}

mod hiding {
    #[allow(unused_imports)]
    pub use gpuca::math::*;

    pub fn exp(x: f32) -> f32 {
        1.0 + x
    }
}

mod library {
    #[gpuca::gpuca_fn]
    pub fn scale(x: u32) -> u32 {
        x * 2
    }

    #[allow(non_upper_case_globals)]
    pub const offset: u32 = 3;
}

#[derive(Clone, Copy, DeviceType)]
struct Row(u32);

impl Row {
    fn twice(self) -> u32 {
        0
    }
}

#[gpuca_fn]
trait Twice: Sized {
    fn twice(self) -> u32 {
        2
    }
}

#[gpuca_fn]
impl<T: Copy> Twice for T {}

#[derive(Clone, Copy, DeviceType)]
struct Axis(usize);

impl std::ops::Index<Axis> for [u32] {
    type Output = u32;

    fn index(&self, axis: Axis) -> &u32 {
        &self[1 - axis.0]
    }
}

#[derive(DeviceType)]
struct Token(u32);

mod wrapper {
    #[derive(Clone, Copy, gpuca::DeviceType)]
    pub struct Inner {
        pub count: u32,
    }

    #[derive(Clone, Copy, gpuca::DeviceType)]
    pub struct Outer {
        count: u32,
        pub inner: Inner,
    }

    pub const OUTER: Outer = Outer {
        count: 1,
        inner: Inner { count: 2 },
    };

    impl std::ops::Deref for Outer {
        type Target = Inner;

        fn deref(&self) -> &Inner {
            &self.inner
        }
    }
}

#[derive(DeviceType)]
struct Holder<F: FnOnce() -> u32>(F);

#[gpuca_fn]
fn hold<F: FnOnce() -> u32>(count: F) -> Holder<F> {
    Holder(count)
}

#[gpuca_fn]
fn measure<T>(_: T) -> u32 {
    size_of::<T>() as u32
}

#[gpuca_fn]
fn best<const MAX: bool>(values: [u32; 2]) -> u32 {
    let pick = values
        .into_iter()
        .reduce(if MAX { u32::max } else { u32::min });
    pick.unwrap()
}

#[gpuca_fn]
impl Token {
    fn peek(&self) -> u32 {
        self.0
    }

    fn spend(self) -> u32 {
        self.0
    }
}

#[gpuca_fn]
impl std::ops::Mul<u8> for Row {
    type Output = u32;

    fn mul(self, _: u8) -> u32 {
        1
    }
}

impl std::ops::Mul<i32> for Row {
    type Output = u32;

    fn mul(self, _: i32) -> u32 {
        2
    }
}

refused! {
    fn an_impl_of_the_host_types_a_const_block(x) { Row(x) * const { 1 + 1 } }
        => "the host takes it as `i32`";

    fn a_later_skipped_branch_may_decide_the_type(x) {
        let lent = &x;
        *if X == 1 { &lent } else { &7 }
    } => "one is never taken";

    fn a_skipped_arm_may_decide_the_type(x) {
        let lent = &x;
        *match x { _ if X == 1 => &lent, _ => &7 }
    } => "one is never taken";

    fn a_dead_value_may_decide_the_type(x) {
        let lent = &x;
        #[allow(unreachable_code)]
        let chosen = if x > 0 { &lent } else if x > 1 { &lent } else { unreachable!(); &7 };
        *chosen
    } => "one is never taken";

    fn a_skipped_break_may_decide_the_type(x) {
        let lent = &x;
        *'found: { if X == 0 { break 'found &7 } &lent }
    } => "one is never taken";

    fn a_text_shows_its_layout(x) {
        let texts = ["a", "b"];
        x + (&raw const texts[1] as usize - &raw const texts[0] as usize) as u32
    } => "a device lays `&str` out otherwise";

    fn an_iterator_shows_its_layout(x) {
        let all = [[x].into_iter(), [x].into_iter()];
        (&raw const all[1] as usize - &raw const all[0] as usize) as u32
    } => "out otherwise";

    fn a_call_may_consume_a_captured_closure(x) {
        let make = |token: Token| Holder(move || token.spend());
        let mut held = make(Token(x)).0;
        let call = || held() + 1;
        held = make(Token(7)).0;
        call() + held()
    } => "write `move`";

    fn an_inner_closure_may_consume_a_captured_variable(x) {
        let mut held = (Token(x), 0);
        let outer = || { let lent = &held; lent.1 + (|| { let (token, _) = held; token.0 })() };
        held = (Token(7), 1);
        outer() + held.1
    } => "write `move`";

    fn a_closure_outlives_the_one_that_holds_its_variable(x) {
        let token = Token(x);
        (x > 0).then(move || Holder(|| token.peek() + token.spend())).unwrap().0()
    } => "write `move` on that one";

    fn a_closure_outlives_two_frames(x) {
        let make = |token: Token| { let middle = || Holder(|| token.peek() + token.spend()); middle() };
        make(Token(x)).0()
    } => "write `move` on that one";

    fn branches_make_a_function_pointer(x) { best::<true>([x, 7]) + best::<false>([x, 7]) }
        => "a function pointer or a `dyn`";

    fn a_cast_follows_an_own_deref(x) { x + (&wrapper::OUTER as &wrapper::Inner).count }
        => "cannot convert `&Outer` to `&Inner`";

    fn a_skipped_branch_follows_an_own_deref(x) {
        let outer = wrapper::OUTER;
        x + if X == 1 { &outer } else { &outer.inner }.count
    } => "one is never taken";

    fn an_assignment_takes_parts_of_a_captured_variable(x) {
        let mut held = Token(0);
        held.0 = x;
        let mut double = || { let inner; Token(inner) = held; held.0 = 2 * inner; };
        double();
        held.0
    } => "write `move`";

    fn a_loop_may_consume_a_captured_reference(x) {
        let (mut one, mut other) = ([x; 2], [7; 2]);
        let mut rest = &mut one[..];
        let sum = || { rest = &mut rest[1..]; let mut sum = 0; for value in rest { sum += *value } sum };
        rest = &mut other;
        sum() + rest[0]
    } => "write `move`";

    fn a_parameter_decides_a_closures_kind(x) {
        let mut count = x;
        let held = hold(move || { count += 1; count });
        (held.0)() + (held.0)()
    } => "a bound may have made it `FnOnce`";

    fn a_field_decides_a_closures_kind(x) {
        let mut count = x;
        let held = Holder(move || { count += 1; count });
        (held.0)() + (held.0)()
    } => "a bound may have made it `FnOnce`";

    fn a_closure_is_measured(x) { measure(hold(move || x)) } => "`size_of` cannot measure one";

    fn a_private_field_is_passed_over(x) { x + wrapper::OUTER.count } => "an own `Deref`";

    fn a_guard_tries_overlapping_alternatives(x) {
        match (Some((x, 2)), (x, 2)) {
            (Some((a, _) | (_, a)), (b, _) | (_, b)) if a != b => 10 * a + b,
            _ => 0,
        }
    } => "two `|` patterns that overlap";

    fn a_clone_does_not_copy(x) {
        let mut all = [crate::evaluation::Marked(0); 2];
        all.fill(crate::evaluation::Marked(x));
        all[0].0
    } => "`fill` would call a `clone`";

    fn a_function_hides_an_imported_one(x) { hiding::exp(x as f32) as u32 }
        => "Rust calls `language::refusals::hiding::exp` here";

    fn an_inherent_function_hides_a_traits(x) { Row::twice(Row(x)) + Twice::twice(x) }
        => "Rust calls `language::refusals::Row::twice` here";

    fn a_glob_import_hides_a_variable(x) {
        let before = library::scale(x);
        #[allow(unused_variables)]
        let scale = library::offset;
        before + { use library::*; scale(x) }
    } => "here `scale` is an item";

    fn a_pointer_cast_shows_a_layout(x) {
        let some = Some(&x);
        // SAFETY: Rust lays an `Option` of a reference out as a pointer.
        unsafe { *(&raw const some as *const usize) as u32 }
    } => "a device lays `Option<&u32>` out otherwise";

    fn a_skipped_branch_may_decide_the_type(x) {
        let (outer, other) = (&x, &7);
        *if false { other } else { &outer }
    } => "one is never taken";

    fn a_constant_holds_a_raw_pointer(x) {
        const EMPTY: (*const u8, Option<u32>) = (std::ptr::null(), Some(0));
        EMPTY.1.unwrap_or(x)
    } => "cannot hold a raw pointer";

    fn an_address_shows_a_layout(x) {
        let all = [Some(&x), None];
        (&raw const all[1] as usize - all.as_ptr().addr()) as u32
    } => "a device lays `Option<&u32>` out otherwise";

    fn code_that_never_runs_may_consume_a_captured_variable(x) {
        let mut held = Token(x);
        let read = || if X == 0 { let taken = held; taken.0 } else { let borrowed = &held; borrowed.0 };
        ((held, _)) = (Token(7), 0);
        read() + held.0
    } => "write `move`";

    fn a_pattern_may_take_a_captured_reference(x) {
        let (mut one, mut other) = (x, 7);
        let mut held = Some(&mut one);
        let step = || { let is_some = held.is_some(); if let Some(z) = held { *z += 1; } is_some };
        held = Some(&mut other);
        step() as u32 + *held.unwrap()
    } => "write `move`";

    fn a_rest_pattern_may_take_a_captured_array(x) {
        let mut held = [Token(x), Token(1)];
        let read = || { let first = held[0].peek(); let [_, rest @ ..] = held; first + rest[0].0 };
        held = [Token(7), Token(8)];
        read() + held[0].0
    } => "write `move`";

    fn an_arm_that_never_runs_may_take_a_captured_variable(x) {
        let mut held = Some(Token(x));
        let read = || { let is_some = held.is_some(); match held { _ => is_some as u32, Some(token) => token.0 } };
        held = None;
        read() + held.is_some() as u32
    } => "write `move`";

    fn a_static_has_no_address(x) {
        static WORDS: [u32; 2] = [1, 2];
        (&WORDS[x as usize] as *const u32 as usize - WORDS.as_ptr() as usize) as u32
    } => "no one address";

    fn a_statics_address_is_followed_through_memory(x) {
        static WORD: u32 = 1;
        let mut chosen = &x;
        let mut choose = || chosen = &WORD;
        choose();
        (chosen as *const u32).addr() as u32
    } => "no one address";

    fn a_slice_has_an_own_index(x) { [x, 2][Axis(0)] } => "by `usize` and by ranges";

    fn a_pattern_may_consume_a_captured_variable(x) {
        let mut held = (Token(x), 0);
        let take = || {
            held.0.0 += 1;
            let (token, _) = held;
            token.0
        };
        held.0 = Token(7);
        take() + held.0.0
    } => "write `move`";
}

mod partial_comparison {
    use super::*;

    #[derive(Clone, Copy, DeviceType)]
    enum Side {
        Left,
        Unknown,
    }

    impl PartialEq for Side {
        fn eq(&self, other: &Self) -> bool {
            match (self, other) {
                (Side::Left, Side::Left) => true,
                _ => panic!("an unknown side"),
            }
        }
    }

    struct Case;

    #[gpuca_kernel(Case, default_kernel)]
    fn kernel<const X: u32>(side: Side, out: Items<u32>) {
        for (_, out) in out {
            *out = X * (side == Side::Left) as u32;
        }
    }

    fn on(rt: &Runtime) -> gpuca::Result<()> {
        for _ in 0..2 {
            let mut out = rt.zeroed(1)?;
            let launch =
                Case::run_kernel_call_interface::<1>(rt, Grid::items(1), Side::Left, &mut out);
            assert_error(launch, "an unknown side");
        }
        Ok(())
    }

    on_backends!(on);
}

refused! {
    fn a_reference_behind_a_raw_pointer(x) {
        let pair = (&x, x);
        let pointer = &raw const pair;
        // SAFETY: the pair is alive.
        let read = || unsafe { *(*pointer).0 };
        read()
    } => "holds a pointer or what lies behind it";
}

#[derive(DeviceType)]
struct Clause {
    r#match: Token,
}

#[derive(Clone, Copy, DeviceType)]
enum Single {
    Only = 7,
}

#[derive(DeviceType)]
struct Lender<'a>([&'a mut u32; 1]);

#[gpuca_fn]
impl<'a> std::ops::Index<usize> for Lender<'a> {
    type Output = [&'a mut u32; 1];

    fn index(&self, _: usize) -> &Self::Output {
        &self.0
    }
}

#[gpuca_fn]
impl std::ops::IndexMut<usize> for Lender<'_> {
    fn index_mut(&mut self, _: usize) -> &mut Self::Output {
        &mut self.0
    }
}

#[derive(Clone, Copy, DeviceType)]
struct Joiner;

#[gpuca_fn]
impl Joiner {
    fn pass<T>(self, value: T) -> T {
        value
    }
}

#[gpuca_fn]
impl std::ops::Add<&[u32]> for Joiner {
    type Output = u32;

    fn add(self, _: &[u32]) -> u32 {
        1
    }
}

impl std::ops::Add<&[u32; 2]> for Joiner {
    type Output = u32;

    fn add(self, _: &[u32; 2]) -> u32 {
        2
    }
}

refused! {
    fn a_variable_that_the_result_coerces(x) {
        let pair = &[x, x];
        let words: &[u32] = Joiner.pass(pair);
        words[1]
    } => "Rust infers `&[u32]` here, and a kernel would infer `&[u32; 2]`";

    fn an_argument_that_fits_an_impl_without_the_attribute(x) {
        std::ops::Add::add(Joiner, &[x, x])
    } => "Add<&[u32; 2]>>::add` here";

    fn the_same_through_a_variable(x) {
        let pair = [x, x];
        let add = std::ops::Add::add;
        add(Joiner, &pair)
    } => "Add<&[u32; 2]>>::add` here";

    fn the_same_for_an_operators_method(x) {
        use std::ops::Add;
        Joiner.add(&[x, x].map(|word| word + 1))
    } => "Rust infers `&[u32; 2]` here";

    fn an_inner_move_in_dead_code(x) {
        let (mut first, mut second) = (Token(x), Token(7));
        let mut lent = (&mut first, 0);
        let count = || {
            let whole = &mut lent;
            whole.1 += 1;
            let peek = move || if false { lent.0.0 } else { 0 };
            peek()
        };
        lent = (&mut second, 50);
        count() + lent.1
    } => "takes over a variable";

    fn a_field_that_is_named_like_a_keyword(x) {
        let mut token = Token(x);
        let peek = || {
            let seen = token.peek();
            if false {
                return Clause { r#match: token }.r#match.0;
            }
            seen
        };
        token = Token(7);
        peek() + token.0
    } => "takes over a variable";

    fn overlapping_alternatives_of_which_one_binds(x) {
        let mut log = 0;
        #[allow(clippy::match_overlapping_arm)]
        match (Some((1, 2)), x) {
            (Some((y, _) | (_, y)), 0..=5 | 0..=9) if { log = log * 10 + y; false } => 0,
            _ => log,
        }
    } => "two `|` patterns that overlap";

    fn an_own_index_under_a_variable_index(x) {
        let (mut word, at) = (x, 0);
        let mut lender = Lender([&mut word]);
        let lent: &mut u32 = lender[0][at];
        *lent
    } => "an own `Index` needs its borrow written out";

    fn the_only_variant_behind_a_reference(x) {
        use Single::Only;
        let Only = &Single::Only;
        x + Only as u32
    } => "the only value of its type";
}

#[allow(non_upper_case_globals)]
const kPair: &[u32; 2] = &[1, 2];

#[derive(DeviceType)]
struct Signed<T> {
    words: T,
}

#[gpuca_fn]
impl<'a> std::ops::Neg for Signed<&'a [u32]> {
    type Output = Signed<&'a [u32]>;

    fn neg(self) -> Self::Output {
        self
    }
}

#[gpuca_fn]
impl<'a> std::ops::Neg for Signed<&'a [u32; 2]> {
    type Output = Signed<&'a [u32]>;

    fn neg(self) -> Self::Output {
        Signed {
            words: &self.words[1..],
        }
    }
}

refused! {
    fn a_constant_that_the_result_coerces(x) {
        let words: &[u32] = Joiner.pass(kPair);
        x + words[1]
    } => "Rust infers `&[u32]` here";

    fn an_operand_that_the_result_coerces(x) {
        let pair = [x, x];
        let signed: Signed<&[u32]> = Joiner.pass(-Signed { words: &pair });
        signed.words.len() as u32
    } => "Rust infers `&[u32]` here";
}

refused! {
    fn both_zeros_overlap(x) {
        match (Some((x, 2)), Some(0.0)) {
            (Some((y, _) | (_, y)), Some(0.0 | -0.0)) if [y].len() > 1 => y,
            _ => 0,
        }
    } => "two `|` patterns that overlap";

    fn an_own_operator_in_a_guard_may_have_effects(x) {
        match (Some(x), (x, 2)) {
            (Some(1.. | 0..), (y, _) | (_, y)) if Row(y) * 2_u8 > 1 => y,
            _ => 0,
        }
    } => "two `|` patterns that overlap";
}

#[gpuca_fn]
fn no_term<T>() -> Option<T>
where
    Joiner: std::ops::Add<T>,
{
    None
}

refused! {
    fn a_call_without_arguments_that_a_twins_bound_decides(x) {
        let pair = [x, x];
        let mut term;
        if let Some(earlier) = no_term() {
            term = earlier;
            let _ = &term;
        }
        term = &pair;
        Joiner + term
    } => "no_term<&[u32; 2]>` here";
}
