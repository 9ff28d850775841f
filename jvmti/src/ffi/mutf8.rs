//! Modified UTF-8, the JVM's encoding of names: NUL takes two bytes, and a character beyond the
//! basic plane takes two three-byte surrogates.

use std::borrow::Cow;
use std::ffi::CString;

/// Decodes any bytes. Standard four-byte forms are accepted too. A lone surrogate, which a Rust
/// string cannot hold, becomes U+FFFD, as does each malformed byte.
#[inline]
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    if !bytes.is_ascii() {
        return decode_any(bytes);
    }
    // SAFETY: ASCII is UTF-8.
    Cow::Borrowed(unsafe { std::str::from_utf8_unchecked(bytes) })
}

fn decode_any(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = std::str::from_utf8(bytes) {
        return Cow::Borrowed(text);
    }
    let (mut units, mut rest) = (Vec::with_capacity(bytes.len()), bytes);
    while !rest.is_empty() {
        let bits = |byte: u8| u32::from(byte & 0x3f);
        let (code, len) = match *rest {
            [a @ ..0x80, ..] => (u32::from(a), 1),
            [0xc0, 0x80, ..] => (0, 2),
            [a @ 0xc2..0xe0, b @ 0x80..0xc0, ..] => (u32::from(a & 0x1f) << 6 | bits(b), 2),
            [a @ 0xe0..0xf0, b @ 0x80..0xc0, c @ 0x80..0xc0, ..] if a > 0xe0 || b >= 0xa0 => {
                (u32::from(a & 0x0f) << 12 | bits(b) << 6 | bits(c), 3)
            }
            [a @ 0xf0..0xf5, b @ 0x80..0xc0, c @ 0x80..0xc0, d @ 0x80..0xc0, ..]
                if a > 0xf0 || b >= 0x90 =>
            {
                (u32::from(a & 0x07) << 18 | bits(b) << 12 | bits(c) << 6 | bits(d), 4)
            }
            _ => (0xfffd, 1),
        };
        match (u16::try_from(code), char::from_u32(code)) {
            (Ok(unit), _) => units.push(unit),
            (_, Some(wide)) => units.extend_from_slice(wide.encode_utf16(&mut [0; 2])),
            _ => units.push(0xfffd),
        }
        rest = &rest[len..];
    }
    Cow::Owned(String::from_utf16_lossy(&units))
}

/// Whether the text is ASCII without NUL, and so is its own encoding.
#[inline]
pub(crate) fn is_plain(text: &str) -> bool {
    const ONES: u64 = u64::MAX / 0xff;
    // Eight bytes at a time. Taking one from each sets the high bit of the lowest zero.
    let is_plain_word = |bytes: &[u8]| {
        let word = bytes.first_chunk().map_or(0, |&bytes| u64::from_ne_bytes(bytes));
        (word | word.wrapping_sub(ONES)) & (ONES << 7) == 0
    };
    match text.as_bytes().last_chunk::<8>() {
        Some(last) => is_plain_word(last) && text.as_bytes().chunks_exact(8).all(is_plain_word),
        None => text.bytes().all(|byte| matches!(byte, 1..0x80)),
    }
}

/// Encodes any text. The result has no inner NUL, so the JVM sees all of it.
pub(crate) fn encode(text: &str) -> CString {
    let mut bytes = Vec::with_capacity(text.len() + 1);
    for unit in text.encode_utf16() {
        let tail = |shift: u16| 0x80 | (unit >> shift & 0x3f) as u8;
        match unit {
            1..0x80 => bytes.push(unit as u8),
            0 | 0x80..0x800 => bytes.extend([0xc0 | (unit >> 6) as u8, tail(0)]),
            _ => bytes.extend([0xe0 | (unit >> 12) as u8, tail(6), tail(0)]),
        }
    }
    CString::new(bytes).expect("modified UTF-8 has no zero byte")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn any_text(random: &mut fastrand::Rng) -> String {
        let limits = ['\u{1}', '\u{80}', '\u{800}', '\u{10000}', char::MAX];
        let one = |_| {
            let limit = limits[random.usize(..limits.len())];
            random.char(..limit)
        };
        (0..8).map(one).collect()
    }

    #[test]
    fn any_text_survives_both_encodings() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let text = any_text(&mut random);
            let encoded = encode(&text).into_bytes();
            assert!(encoded.iter().all(|&byte| byte < 0xf0), "{text:?}");
            assert_eq!(decode(&encoded), text);
            assert_eq!(decode(&[&encoded, text.as_bytes()].concat()), text.repeat(2));
        }
    }

    #[test]
    fn noise_spoils_only_itself() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..5000 {
            let (before, after) = (any_text(&mut random), any_text(&mut random));
            let noise: Vec<u8> = (0..random.usize(1..6)).map(|_| random.u8(0x70..)).collect();
            let bytes = [encode(&before).as_bytes(), &noise, encode(&after).as_bytes()].concat();
            let text = decode(&bytes);
            assert!(text.starts_with(&before) && text.ends_with(&after), "{noise:x?}");
            assert!(text.len() > before.len() + after.len(), "{noise:x?}");
        }
    }

    #[test]
    fn text_is_plain_unless_some_character_is_nul_or_beyond_ascii() {
        for (len, filler) in (0..26).flat_map(|len| [(len, "\u{1}"), (len, "\u{7f}")]) {
            assert!(is_plain(&filler.repeat(len)));
            for (at, odd) in (0..=len).flat_map(|at| [(at, '\0'), (at, '\u{80}'), (at, '😀')]) {
                let mut text = filler.repeat(len);
                text.insert(at, odd);
                assert!(!is_plain(&text), "{text:?}");
            }
        }
    }

    #[test]
    fn the_special_forms_have_their_known_bytes() {
        assert_eq!(encode("\0\u{1f600}").as_bytes(), b"\xc0\x80\xed\xa0\xbd\xed\xb8\x80");
        assert_eq!(decode(b"a\xed\xa0\xbdb"), "a\u{fffd}b");
    }
}
