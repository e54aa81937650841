//! The checker's pointers, which carry their provenance.

/// An index into the regions of a launch: the bytecode's own, and then the arguments'.
pub type RegionId = usize;

/// A region, and an offset into its address space. No arithmetic moves a pointer into another
/// region, so an out-of-bounds access is always detected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pointer(pub u64);

const OFFSET_BITS: u32 = 42;
/// Added to offsets, so that they may be negative.
const BIAS: i64 = 1 << (OFFSET_BITS - 1);

impl Pointer {
    /// The largest offset.
    pub const REACH: u64 = BIAS as u64 - 1;

    pub fn new(region: RegionId, offset: u64) -> Self {
        Self(((region as u64 + 1) << OFFSET_BITS) + BIAS as u64 + offset)
    }

    /// A null pointer gives an index that no region has.
    #[inline]
    pub fn region(self) -> RegionId {
        ((self.0 >> OFFSET_BITS) as usize).wrapping_sub(1)
    }

    #[inline]
    pub fn offset(self) -> i64 {
        (self.0 & ((1 << OFFSET_BITS) - 1)) as i64 - BIAS
    }

    /// Moves it by a wrapping count of bytes. A move that is too far gives a null pointer.
    #[inline]
    pub fn moved(self, bytes: u64) -> Self {
        let moved = self.0.wrapping_add(bytes);
        let same_region = (moved ^ self.0) >> OFFSET_BITS == 0;
        Self(if same_region { moved } else { 0 })
    }
}
