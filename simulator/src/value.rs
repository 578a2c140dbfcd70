//! Values as the machine holds them: bits, with a note of whether they were invented; and the layout of pointers.

use crate::Doubt;

/// A set of reasons why a value cannot be trusted.
pub(crate) type Taint = u8;

pub(crate) const OPAQUE: Taint = 1;
pub(crate) const UNINITIALIZED: Taint = 2;
pub(crate) const UNDEFINED: Taint = 4;
pub(crate) const OVERFLOW: Taint = 8;
pub(crate) const DIVERGED: Taint = 16;
pub(crate) const ANY_TAINT: Taint = 31;

pub(crate) fn doubt_of(taint: Taint) -> Option<Doubt> {
    let reasons = [Doubt::Opaque, Doubt::Uninitialized, Doubt::Undefined, Doubt::Overflow, Doubt::AfterDivergence];
    reasons.get(taint.trailing_zeros() as usize).copied()
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Value {
    pub bits: u64,
    pub taint: Taint,
}

impl Value {
    pub fn exact(bits: u64) -> Value {
        Value { bits, taint: 0 }
    }
}

/// A pointer is a region number above a biased offset, so that arithmetic on it as an integer works.
pub(crate) mod pointer {
    const OFFSET_BITS: u32 = 46;
    const BIAS: u64 = 1 << (OFFSET_BITS - 1);

    /// Offsets in this region are function numbers. Region 0 holds null and small integers.
    pub const FUNCTIONS: u32 = 1;
    /// Shared variables, each with a copy in every block.
    pub const SHARED: u32 = 2;
    /// Slots, numbered by their place on the thread's own stack.
    pub const LOCAL: u32 = SHARED + MAX_SHARED;
    /// Global and constant variables, then what parameters point to.
    pub const DEVICE: u32 = 1 << 16;
    pub const END: u32 = 1 << 17;
    pub const MAX_SHARED: u32 = 1 << 10;

    /// The low 32 bits of a shared address are enough to find its variable, as in PTX's shared window.
    const WINDOW: u64 = 1 << 30;
    const WINDOW_STEP: u64 = 1 << 20;

    #[inline]
    pub fn region(pointer: u64) -> u32 {
        (pointer >> OFFSET_BITS) as u32
    }

    #[inline]
    pub fn start(region: u32) -> u64 {
        let window = match region {
            SHARED..LOCAL => WINDOW + u64::from(region - SHARED) * WINDOW_STEP + WINDOW_STEP / 2,
            _ => 0,
        };
        (u64::from(region) << OFFSET_BITS) + BIAS + window
    }

    #[inline]
    pub fn split(pointer: u64) -> (u32, i64) {
        let region = region(pointer);
        (region, pointer.wrapping_sub(start(region)) as i64)
    }

    pub fn from_integer(bits: u64) -> u64 {
        match bits.checked_sub(WINDOW).map(|inside| inside / WINDOW_STEP) {
            Some(variable) if variable < MAX_SHARED.into() => {
                ((u64::from(SHARED) + variable) << OFFSET_BITS) + BIAS + bits
            }
            _ => bits,
        }
    }
}

/// SplitMix64's finaliser: repeatable noise for any key, with no state to carry.
pub(crate) fn scramble(key: u64) -> u64 {
    let mut bits = key.wrapping_add(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}
