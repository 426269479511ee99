//! Colours that depend on names alone, so that they are the same in every graph of every run.

use std::fmt::{self, Display, Formatter};

use crate::profile::Frame;

#[derive(Clone, Copy)]
pub struct Colour([u8; 3]);

/// For the frames that ccprof makes.
const NEUTRAL: Colour = Colour([205, 207, 212]);

pub const REMAINDER: Colour = Colour([230, 231, 234]);

/// The hues beyond are left to the highlight of a search.
const HUES: u32 = 270;

/// The crate gives the hue; the name varies the shade, which tells neighbours apart.
pub fn of(frame: &Frame) -> Colour {
    let Some(crate_name) = frame.crate_name() else {
        return NEUTRAL;
    };
    let hue = crc32fast::hash(crate_name.as_bytes()) % HUES;
    let shade = crc32fast::hash(frame.name.as_bytes()) % 14;
    from_hsl(f64::from(hue), 0.68, 0.68 + f64::from(shade) / 100.0)
}

fn from_hsl(hue: f64, saturation: f64, lightness: f64) -> Colour {
    let amplitude = saturation * lightness.min(1.0 - lightness);
    Colour([0.0, 8.0, 4.0].map(|offset| {
        let sector = (offset + hue / 30.0) % 12.0;
        let level = lightness - amplitude * (sector - 3.0).min(9.0 - sector).clamp(-1.0, 1.0);
        (level * 255.0).round() as u8
    }))
}

impl Display for Colour {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let [red, green, blue] = self.0;
        write!(f, "rgb({red},{green},{blue})")
    }
}
