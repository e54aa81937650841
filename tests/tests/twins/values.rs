//! `Option`, `Result`, `Clone`, conversions and the free functions.

use crate::{spies::*, trace::*};
use gpuca::prelude::*;
use std::{mem, num::Wrapping};

#[gpuca_fn]
fn option(t: Trace) -> Option<u64> {
    t.coin().then(|| t.below(4) as u64)
}

#[gpuca_fn]
fn result(t: Trace) -> Result<u64, u8> {
    option(t).ok_or(t.below(4) as u8)
}

seeded! {
    fn options(t) {
        let (mut a, b) = (option(t), option(t));
        let test = |x: u64| t.test(&x, 2);
        let change = |x: u64| t.see(x) + 1;
        let make = || t.see(9_u64);
        t.note([a.is_some(), a.is_none(), a.is_some_and(test), a.is_none_or(test)]);
        t.note([a.unwrap_or(7), a.unwrap_or_else(make), a.unwrap_or_default(), a.map_or(7, change), a.map_or_else(make, change)]);
        t.note([a.map(change), a.and(b), a.and_then(|x| t.see(b).map(|y| x + y)), a.filter(|x| test(*x))]);
        t.note([a.or(b), a.or_else(|| t.see(b)), a.xor(b), a.as_ref().copied(), a.as_mut().copied(), a.map(|_| b).flatten()]);
        t.note((a.zip(b), a.ok_or_else(make)));
        match t.below(5) {
            0 => t.note(a.take()),
            1 => t.note(a.replace(5)),
            2 => t.note(a.insert(5)),
            3 => t.note(a.get_or_insert(5)),
            _ => t.note(a.get_or_insert_with(make)),
        }
        t.note(a);
    }

    fn results(t) {
        let (mut a, b) = (result(t), result(t));
        let change = |x: u64| t.see(x) + 1;
        let recover = |error: u8| t.see(error) as u64 + 10;
        t.note([a.is_ok(), a.is_err(), a.is_ok_and(|x| t.test(&x, 2)), a.is_err_and(|x| t.test(&x, 2))]);
        t.note([a.unwrap_or(7), a.unwrap_or_else(recover), a.unwrap_or_default(), a.map_or(7, change), a.map_or_else(recover, change)]);
        t.note([a.map(change), a.and(b), a.and_then(|x| t.see((x, b)).1), a.or(b), a.or_else(|x| t.see((x, b)).1)]);
        t.note(((a.ok(), a.err()), (a.map_err(recover), a.as_ref())));
        t.note(a.as_mut());
        t.note(if a.is_ok() { a.unwrap() } else { a.unwrap_err().into() });
    }

    fn clones(t) {
        let make = || ([t.coin().then(|| loud(t)), Some(loud(t))], if t.coin() { Ok(loud(t)) } else { Err(loud(t)) });
        let (mut a, b) = (make(), make());
        t.note(a.clone());
        a.0.clone_from(&b.0);
        a.1.clone_from(&b.1);
        t.note(a);
        a.clone_from(&make());
        t.note((a, a.0[0].as_ref().cloned()));
        t.note([(loud(t)..loud(t)).clone().end, *(loud(t)..=loud(t)).clone().start(), Wrapping(loud(t)).clone().0]);
    }

    fn conversions_and_functions(t) {
        let wide = t.bits() as i64 >> t.below(64);
        t.note((u8::try_from(wide).ok(), i8::try_from(wide as u64).ok()));
        t.note((u64::try_from(wide as i32).ok(), TryInto::<i32>::try_into(wide).ok()));
        t.note((i64::from(wide as i8), (f32::from(wide as u16), char::from(wide as u8))));
        t.note(<[u64; 2]>::try_from(&t.digits()[..t.below(4)]).ok());
        let (mut a, mut b) = (option(t), option(t));
        mem::swap(&mut a, &mut b);
        t.note([mem::replace(&mut a, Some(8)), mem::take(&mut b), a, b]);
        t.note(<([u8; 2], bool)>::default());
    }
}
