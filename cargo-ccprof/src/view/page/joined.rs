//! The frames, stacks and threads of the page's profile, followed by those that only an older one has.
//!
//! The newer profile's ids therefore hold on the page.

use std::hash::Hash;

use foldhash::HashMap;

use crate::profile::{Frame, FrameId, Profile, Stack, StackId};

pub struct Joined<'p> {
    pub frames: Vec<&'p Frame>,
    pub stacks: Vec<Stack>,
    pub threads: Vec<&'p str>,
    /// The page's id for each of the older profile's.
    pub old_frames: Vec<u32>,
    pub old_stacks: Vec<u32>,
    pub old_threads: Vec<u32>,
}

impl<'p> Joined<'p> {
    pub fn new(new: &'p Profile, old: Option<&'p Profile>) -> Self {
        let mut joined = Joined {
            frames: new.frames.iter().collect(),
            stacks: new.stacks.clone(),
            threads: new.threads.iter().map(String::as_str).collect(),
            old_frames: Vec::new(),
            old_stacks: Vec::new(),
            old_threads: Vec::new(),
        };
        if let Some(old) = old {
            joined.add(old);
        }
        joined
    }

    fn add(&mut self, old: &'p Profile) {
        let mut frame_id = interner(&mut self.frames, |frame| frame.name.as_str());
        self.old_frames = old.frames.iter().map(&mut frame_id).collect();
        let mut thread_id = interner(&mut self.threads, |name| *name);
        self.old_threads = old.threads.iter().map(|name| thread_id(name)).collect();

        let mut stack_id = interner(&mut self.stacks, |stack| (stack.parent, stack.frame));
        for stack in &old.stacks {
            let id = stack.parent.map_or(StackId::ROOT.0, |parent| {
                stack_id(Stack {
                    parent: Some(StackId(self.old_stacks[parent.index()])),
                    frame: FrameId(self.old_frames[stack.frame.index()]),
                })
            });
            self.old_stacks.push(id);
        }
    }
}

/// Gives a function that finds an item in the table by its key, or else appends it.
pub fn interner<Item, Key: Eq + Hash>(
    table: &mut Vec<Item>,
    key: impl Fn(&Item) -> Key,
) -> impl FnMut(Item) -> u32 {
    let mut ids: HashMap<Key, u32> = table.iter().map(&key).zip(0..).collect();
    move |item| {
        *ids.entry(key(&item)).or_insert_with(|| {
            table.push(item);
            table.len() as u32 - 1
        })
    }
}
