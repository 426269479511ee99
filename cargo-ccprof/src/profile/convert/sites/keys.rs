//! Writes the key of a table as text. No two keys of one class get the same text.

use ccprof_recorder::format::{Key, SHORT_TEXT, TEXT_PREFIX, class};

pub fn text(class: u32, key: Key) -> String {
    let [word, high, ..] = key;
    let wide = u128::from(high) << 64 | u128::from(word);
    match class {
        class::SIGNED | class::STRIDE => word.cast_signed().to_string(),
        class::WIDE_UNSIGNED => wide.to_string(),
        class::WIDE_SIGNED => wide.cast_signed().to_string(),
        class::F32 => format!("{:?}", f32::from_bits(word as u32)),
        class::F64 => format!("{:?}", f64::from_bits(word)),
        class::BOOL => (word != 0).to_string(),
        class::CHAR => String::from(char::from_u32(word as u32).unwrap_or_default()),
        class::TEXT => string(key),
        class::DIVISOR_32 => divisor(word, (word as i32).into()),
        class::DIVISOR_64 => divisor(word, word.cast_signed()),
        _ => word.to_string(),
    }
}

/// The compiler does not say whether a division is signed.
fn divisor(unsigned: u64, signed: i64) -> String {
    match signed {
        0.. => unsigned.to_string(),
        _ => format!("{signed} (or {unsigned}, if unsigned)"),
    }
}

/// A long one's text is longer than any short one, so it is never taken for that.
fn string(key: Key) -> String {
    let bytes = key.map(u64::to_le_bytes);
    let bytes = bytes.as_flattened();
    match (usize::from(bytes[SHORT_TEXT]), key) {
        (0, [_, _, hash, len]) if len > 0 => {
            let start = bytes[..TEXT_PREFIX].utf8_chunks().next();
            let start = start.map_or("", |chunk| chunk.valid());
            format!("{start}… ({len} bytes, hash {hash:016x})")
        }
        (len, _) => String::from_utf8_lossy(&bytes[..len.min(SHORT_TEXT)]).into_owned(),
    }
}
