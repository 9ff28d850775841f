//! The hash of the tools' lock-free tables.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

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

/// A map for keys such as addresses, which the default hasher would make several times slower.
#[allow(dead_code, reason = "only features ask")]
pub(crate) type QuickMap<K, V> = HashMap<K, V, BuildHasherDefault<Mixer>>;

#[derive(Default)]
pub(crate) struct Mixer(u64);

impl Hasher for Mixer {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        let words = bytes.chunks_exact(8);
        let rest = words
            .remainder()
            .iter()
            .fold(bytes.len() as u64, |rest, &byte| rest << 8 | u64::from(byte));
        for word in words.filter_map(<[u8]>::first_chunk) {
            self.write_u64(u64::from_ne_bytes(*word));
        }
        self.write_u64(rest);
    }

    #[inline]
    fn write_u64(&mut self, value: u64) {
        self.0 = mix(self.0.rotate_left(23) ^ value);
    }

    #[inline]
    fn write_usize(&mut self, value: usize) {
        self.write_u64(value as u64);
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}
