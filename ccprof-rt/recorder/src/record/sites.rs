//! Value sites, and the tables that each ledger keeps for them.

use core::cell::Cell;

use super::index::Index;
use super::{Ledger, Tables, address, names};
use crate::format::{MAX_ANNOTATED_TABLES, MAX_FOUND_TABLES, ValueTable};

/// An annotated site. Made by [`site!`](crate::site).
pub struct Site {
    /// The name that the user chose, or what follows the function's.
    pub name: &'static str,
    /// Whether the name follows the function's.
    pub is_named_after_function: bool,
    /// Gives the `type_name` of an item inside the function.
    pub inner_item: fn() -> &'static str,
    /// Its source file.
    pub file: &'static str,
    /// Its line there.
    pub line: u32,
}

/// The `&'static Site` for the fields that it is given, in the enclosing function.
#[macro_export]
macro_rules! site {
    ($name:expr, $is_named_after_function:expr, $file:expr, $line:expr) => {{
        fn __ccprof_item() -> &'static $crate::Str {
            $crate::type_name_of_val(&__ccprof_item)
        }
        static __CCPROF_SITE: $crate::Site = $crate::Site {
            name: $name,
            is_named_after_function: $is_named_after_function,
            inner_item: __ccprof_item,
            file: $file,
            line: $line,
        };
        &__CCPROF_SITE
    }};
}

/// Says which table of a ledger is meant.
#[derive(Clone, Copy)]
pub enum Place {
    /// A site, a class and a type's name or nothing. In a generic function one site sees several.
    Annotated(&'static Site, u32, &'static str),
    /// The address after a call that the compiler has added, and a class.
    #[cfg(ccprof_values)]
    Found(u64, u32),
}

impl Place {
    /// Annotated and found sites are kept apart, as 0 and 1.
    #[inline(always)]
    fn side(self) -> usize {
        usize::from(!matches!(self, Self::Annotated(..)))
    }

    /// Classes are fewer than a site's bytes, and addresses of code are not those of sites.
    #[inline(always)]
    fn key(self) -> u64 {
        match self {
            Self::Annotated(site, class, "") => address(site) + u64::from(class),
            Self::Annotated(site, class, of_type) => {
                let of_type = (of_type.as_ptr().addr() as u64).rotate_left(32);
                (address(site) + u64::from(class)) ^ of_type
            }
            #[cfg(ccprof_values)]
            Self::Found(address, _) => address,
        }
    }
}

const RECENT: usize = 128;

/// For the ledger's tenant alone, or under the lock while it has none.
pub struct SiteTables {
    by_place: Index<ValueTable>,
    /// Tables of annotated sites, by a few bits of their keys. It is quicker than the index.
    recent: [Cell<Option<&'static ValueTable>>; RECENT],
    /// How many more may be made: for annotated sites, and for found ones.
    room: [Cell<u32>; 2],
    /// No stride spans two walks. A new tenant begins one, and at found sites so does a burst of samples.
    walks: [Cell<u64>; 2],
}

impl SiteTables {
    pub const fn new() -> Self {
        Self {
            by_place: Index::new(),
            recent: [const { Cell::new(None) }; RECENT],
            room: [Cell::new(MAX_ANNOTATED_TABLES), Cell::new(MAX_FOUND_TABLES)],
            walks: [const { Cell::new(1) }; 2],
        }
    }

    /// May miss a table that [`Self::find`] has not given lately.
    #[inline(always)]
    pub fn get(&self, place: Place) -> Option<&'static ValueTable> {
        match place {
            Place::Annotated(..) => {
                let recent = self.recent_for(place).get();
                recent.filter(|table| table.place == place.key())
            }
            // There are too many of these.
            #[cfg(ccprof_values)]
            Place::Found(..) => self.indexed(place),
        }
    }

    pub fn find(&self, place: Place) -> Option<&'static ValueTable> {
        let table = self.indexed(place)?;
        self.recent_for(place).set(Some(table));
        Some(table)
    }

    #[inline(always)]
    fn recent_for(&self, place: Place) -> &Cell<Option<&'static ValueTable>> {
        &self.recent[place.key() as usize / align_of::<Site>() % RECENT]
    }

    #[inline(always)]
    fn indexed(&self, place: Place) -> Option<&'static ValueTable> {
        self.by_place.get(place.key())
    }

    pub fn has_room_for(&self, place: Place) -> bool {
        self.room_for(place).get() > 0
    }

    fn room_for(&self, place: Place) -> &Cell<u32> {
        &self.room[place.side()]
    }

    pub fn begin_walk(&self) {
        self.walks[0].update(|walk| walk + 1);
        self.begin_burst();
    }

    /// Gives the new walk's number.
    pub fn begin_burst(&self) -> u64 {
        self.walks[1].update(|walk| walk + 1);
        self.walks[1].get()
    }

    /// Counts the stride from the last address, if this walk has one.
    #[inline(always)]
    pub fn step(&self, place: Place, table: &ValueTable, address: u64) -> bool {
        let walk = self.walks[place.side()].get();
        let stride = address.wrapping_sub(table.last_address.get());
        table.last_address.set(address);
        if table.walk.get() != walk {
            table.walk.set(walk);
            // No two addresses are so far apart.
            table.last_stride.set(1 << 63);
            return false;
        }
        table.summary.observe([stride]);
        (table.repeats).add(u64::from(stride == table.last_stride.get()));
        table.last_stride.set(stride);
        true
    }

    /// In a forked child, whose tables are its parent's.
    pub(super) fn forget(&self) {
        self.by_place.clear();
        self.recent.iter().for_each(|table| table.set(None));
        self.room[0].set(MAX_ANNOTATED_TABLES);
        self.room[1].set(MAX_FOUND_TABLES);
    }
}

impl Tables {
    /// The table for `place` in the calling thread's ledger, which must have room for it.
    pub fn value_table(&mut self, ledger: &Ledger, place: Place) -> Option<&'static ValueTable> {
        if let Some(table) = ledger.sites.find(place) {
            return Some(table);
        }
        let by_place = &ledger.sites.by_place;
        by_place.reserve()?;
        let table = match place {
            Place::Annotated(site, class, of_type) => self.annotated_table(site, class, of_type),
            #[cfg(ccprof_values)]
            Place::Found(address, class) => self.log.append(0, |table: &mut ValueTable, _| {
                (table.address, table.class) = (address, class as u16)
            }),
        }?;
        by_place.insert(place.key(), table);
        let room = ledger.sites.room_for(place);
        room.update(|room| room.saturating_sub(1));
        Some(table)
    }

    fn annotated_table(
        &mut self,
        site: &'static Site,
        class: u32,
        of_type: &'static str,
    ) -> Option<&'static ValueTable> {
        let item = (site.inner_item)();
        let function = names::of_enclosing_function(item, item, &mut self.site_function);
        let [file, type_name, name] = [site.file, of_type, site.name].map(str::as_bytes);
        let text = [function, b"\0", file, b"\0", type_name, b"\0", name];
        self.log.append_text(&text, |table: &mut ValueTable, len| {
            table.place = Place::Annotated(site, class, of_type).key();
            (table.text_len, table.class, table.line) = (len, class as u16, site.line);
            table.is_named_after_function = site.is_named_after_function.into();
        })
    }
}
