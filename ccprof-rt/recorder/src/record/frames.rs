//! Cost centres, and the frames that they become: one for each chosen name, and one for each function.

use super::index::Index;
use super::log::{Log, tail};
use super::{address, names};
use crate::format::{Frame, Source, frame_kind};

/// An annotated function or expression. Made by [`centre!`](crate::centre).
///
/// The hot path uses only its address. It is as large as an edge, so that centres which lie side
/// by side have neighbouring homes in an edge table.
#[repr(C, align(32))]
pub struct Centre {
    /// The module, a NUL and the file; then another NUL and the name, if one was chosen.
    pub text: &'static str,
    /// Gives the `type_name` of an item inside the function.
    pub inner_item: Option<fn() -> &'static str>,
    /// The first and the last line.
    pub lines: [u32; 2],
}

const _: () = assert!(size_of::<Centre>() == size_of::<crate::format::Edge>());

/// The `&'static Centre` of the enclosing function, given its file and lines and perhaps a name.
#[macro_export]
macro_rules! centre {
    ($file:expr, $first:expr, $last:expr) => {{
        fn __ccprof_item() -> &'static $crate::Str {
            $crate::type_name_of_val(&__ccprof_item)
        }
        $crate::centre!(@static $crate::Some(__ccprof_item), [$first, $last], $file)
    }};
    ($file:expr, $first:expr, $last:expr, $name:expr) => {
        $crate::centre!(@static $crate::None, [$first, $last], $file, "\0", $name)
    };
    (@static $item:expr, $lines:expr, $($text:expr),*) => {{
        static __CCPROF_CENTRE: $crate::Centre = $crate::Centre {
            text: $crate::concat!($crate::module_path!(), "\0", $($text),*),
            inner_item: $item,
            lines: $lines,
        };
        &__CCPROF_CENTRE
    }};
}

/// By the address of a centre. Only [`Frames`] writes it.
static BY_CENTRE: Index<Frame> = Index::new();

impl Centre {
    /// Needs no lock.
    pub(super) fn known_frame(&self) -> Option<&'static Frame> {
        BY_CENTRE.get(address(self))
    }
}

pub struct Frames {
    by_name: Index<Frame>,
    count: u32,
    /// Here and not on the stack, which may be a small one.
    name: names::Name,
}

impl Frames {
    pub const fn new() -> Self {
        Self {
            by_name: Index::new(),
            count: 0,
            name: names::Name::new(),
        }
    }

    pub fn named(&mut self, log: &mut Log, kind: u32, name: &[u8]) -> Option<&'static Frame> {
        intern(&self.by_name, &mut self.count, log, kind, name)
    }

    pub fn of_centre(&mut self, log: &mut Log, centre: &'static Centre) -> Option<&'static Frame> {
        if let Some(frame) = centre.known_frame() {
            return Some(frame);
        }
        let mut parts = centre.text.as_bytes().splitn(3, |&byte| byte == 0);
        let (module, file) = (parts.next()?, parts.next()?);
        let name = match centre.inner_item {
            Some(item) => {
                let module = str::from_utf8(module).unwrap_or_default();
                names::of_enclosing_function(item(), module, &mut self.name);
                names::add_origin(item(), file, &mut self.name)
            }
            None => parts.next()?,
        };
        let frame = intern(
            &self.by_name,
            &mut self.count,
            log,
            frame_kind::CENTRE,
            name,
        )?;
        log.append_text(&[module, b"\0", file], |source: &mut Source, len| {
            (source.text_len, source.frame) = (len, frame.id);
            [source.first_line, source.last_line] = centre.lines;
        });
        BY_CENTRE.insert(address(centre), frame);
        Some(frame)
    }
}

fn intern(
    by_name: &Index<Frame>,
    count: &mut u32,
    log: &mut Log,
    kind: u32,
    name: &[u8],
) -> Option<&'static Frame> {
    let same = |frame: &'static Frame| {
        frame.kind == kind && tail(frame).get(..frame.text_len as usize) == Some(name)
    };
    let key = match by_name.find_text(name, same) {
        Ok(frame) => return Some(frame),
        Err(key) => key,
    };
    by_name.reserve_for(log.header())?;
    let frame = log.append_text(&[name], |frame: &mut Frame, len| {
        (frame.text_len, frame.id, frame.kind) = (len, *count, kind);
    })?;
    *count += 1;
    by_name.insert(key, frame);
    Some(frame)
}
