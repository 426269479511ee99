//! Ids that depend on names alone, and so are the same in every run, build and machine.

use std::fmt::{self, Display};

use xxhash_rust::xxh3::xxh3_64;

use super::Profile;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ContentId(pub u64);

impl ContentId {
    /// Stands in for the root's parent.
    const NO_STACK: Self = Self(0);

    pub fn of_frame(name: &str) -> Self {
        Self(xxh3_64(name.as_bytes()))
    }

    /// `names` are root first.
    pub fn of_stack(names: &[&str]) -> Self {
        let frames = names.iter().map(|name| Self::of_frame(name));
        frames.fold(Self::NO_STACK, Self::then)
    }

    fn then(self, frame: Self) -> Self {
        Self(xxh3_64(
            [self.0, frame.0].map(u64::to_le_bytes).as_flattened(),
        ))
    }

    /// Reads what [`Display`] writes.
    pub fn parse(text: &str) -> Option<Self> {
        u64::from_str_radix(text.strip_prefix("0x")?, 16)
            .ok()
            .map(Self)
    }
}

impl Display for ContentId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:#018x}", self.0)
    }
}

impl Profile {
    pub fn frame_content_ids(&self) -> Vec<ContentId> {
        Vec::from_iter(
            self.frames
                .iter()
                .map(|frame| ContentId::of_frame(&frame.name)),
        )
    }

    pub fn stack_content_ids(&self) -> Vec<ContentId> {
        let frames = self.frame_content_ids();
        let mut ids: Vec<ContentId> = Vec::with_capacity(self.stacks.len());
        for stack in &self.stacks {
            let parent = stack
                .parent
                .map_or(ContentId::NO_STACK, |parent| ids[parent.index()]);
            ids.push(parent.then(frames[stack.frame.index()]));
        }
        ids
    }
}
