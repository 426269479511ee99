//! Colours that depend on names alone, so that they are the same in every graph of a program.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter};

use crate::profile::{Frame, Profile};

#[derive(Clone, Copy)]
pub struct Colour([u8; 3]);

/// For the frames that ccprof makes.
const NEUTRAL: Colour = Colour([205, 207, 212]);

pub const REMAINDER: Colour = Colour([230, 231, 234]);

/// Easy to tell apart, each far from the next, and none like the magenta of a search's matches.
const HUES: [f64; 9] = [12.0, 195.0, 52.0, 262.0, 125.0, 32.0, 222.0, 82.0, 165.0];

pub struct Palette<'p> {
    hues: BTreeMap<&'p str, f64>,
}

impl<'p> Palette<'p> {
    /// A crate's name picks its hue. If another crate has that one, it takes the next that is free.
    pub fn new(profile: &'p Profile) -> Self {
        let crates: BTreeSet<&str> = profile
            .frames
            .iter()
            .filter_map(Frame::crate_name)
            .collect();
        let mut taken = [false; HUES.len()];
        let hues = crates.into_iter().map(|name| {
            let first_choice = hash(name) % HUES.len();
            let mut choices = (first_choice..HUES.len()).chain(0..first_choice);
            let choice = choices.find(|&hue| !taken[hue]).unwrap_or(first_choice);
            taken[choice] = true;
            (name, HUES[choice])
        });
        Palette {
            hues: hues.collect(),
        }
    }

    /// The centre's name varies the shade, which tells neighbours apart.
    pub fn colour(&self, frame: &Frame) -> Colour {
        let Some(crate_name) = frame.crate_name() else {
            return NEUTRAL;
        };
        let shade = (hash(&frame.name) % 14) as f64 / 100.0;
        from_hsl(self.hues[crate_name], 0.68, 0.70 + shade)
    }
}

/// Orange and blue stay apart in every common kind of colour blindness. `strength` is from 0 to 1,
/// and even the least change is plainly not grey.
pub fn growth(strength: f64) -> Colour {
    from_hsl(28.0, 0.95, 0.85 - 0.30 * strength.sqrt())
}

pub fn fall(strength: f64) -> Colour {
    from_hsl(207.0, 0.80, 0.85 - 0.25 * strength.sqrt())
}

fn hash(name: &str) -> usize {
    crc32fast::hash(name.as_bytes()) as usize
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
