//! The hash of the tools' lock-free tables.

/// Spreads every bit of `value` over the result.
#[inline(always)]
pub(crate) fn mix(value: u64) -> u64 {
    let product = u128::from(value) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}

/// Hashes a sequence. The multiplications do not wait for each other.
#[inline(always)]
pub(crate) fn hash_all(seed: u64, values: impl Iterator<Item = u64>) -> u64 {
    mix(values.fold(mix(seed), |hash, value| hash.wrapping_mul(5).wrapping_add(mix(value))))
}
