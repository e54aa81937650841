// Each function calls the one before it twice. The release tests include this file too, and would
// never finish building if all were inlined.

#[gpuca_fn]
fn level_0(value: u32) -> u32 {
    value.wrapping_mul(0x9E37_79B9) ^ (value >> 7)
}

macro_rules! levels {
    ($last:ident) => {};
    ($callee:ident $caller:ident $($more:ident)*) => {
        #[gpuca_fn]
        fn $caller(value: u32) -> u32 {
            match value & 1 {
                0 => $callee(value ^ 5),
                _ => $callee(value.rotate_left(3)) ^ 1,
            }
        }

        levels!($caller $($more)*);
    };
}

levels! {
    level_0 level_1 level_2 level_3 level_4 level_5 level_6 level_7 level_8 level_9 level_10
    level_11 level_12 level_13 level_14 level_15 level_16 level_17 level_18 level_19 level_20
    level_21 level_22 level_23 level_24 level_25 level_26 level_27 level_28 level_29 level_30
}
