//! Damages a profile file behind its checksums, so that the damage reaches the code that decodes.

use std::ops::Range;

use fastrand::Rng;

use super::layout::{FIRST_SECTION, SECTIONS};
use super::{header, pages};

const EDGES: [u64; 8] = [
    0,
    1,
    2,
    127,
    1 << 31,
    u32::MAX as u64,
    1 << 63,
    u64::MAX - 1,
];

/// Changes one section of a version 2 file in a place or two.
pub fn mutated(file: &[u8], rng: &mut Rng) -> Vec<u8> {
    let ends = file[header::SIZE..FIRST_SECTION].as_chunks().0.iter();
    let mut start = FIRST_SECTION;
    let mut sections = Vec::from_iter(ends.map(|&end| {
        let end = u64::from_le_bytes(end) as usize;
        file[std::mem::replace(&mut start, end)..end].to_vec()
    }));
    let section = &mut sections[rng.usize(..SECTIONS)];
    for _ in 0..rng.usize(1..3) {
        change(section, rng);
    }
    pages::seal(super::write::join(sections))
}

fn change(section: &mut Vec<u8>, rng: &mut Rng) {
    if section.is_empty() {
        return;
    }
    let (at, edge) = (rng.usize(..section.len()), EDGES[rng.usize(..EDGES.len())]);
    let is_json = section[0] == b'{';
    match (rng.u8(..10), number_after(section, at)) {
        (_, Some(number)) if is_json && rng.u8(..10) < 7 => {
            _ = section.splice(number, edge.to_string().bytes())
        }
        (0..3, _) => section[at] = rng.u8(..4),
        (3..6, _) => section[at] ^= 1 << rng.u8(..8),
        (6..9, _) => section[at..]
            .iter_mut()
            .zip(edge.to_le_bytes())
            .for_each(|(old, new)| *old = new),
        _ => section.truncate(at),
    }
}

fn number_after(text: &[u8], at: usize) -> Option<Range<usize>> {
    let start = at + text[at..].iter().position(u8::is_ascii_digit)?;
    Some(
        start
            ..start
                + text[start..]
                    .iter()
                    .take_while(|byte| byte.is_ascii_digit())
                    .count(),
    )
}
