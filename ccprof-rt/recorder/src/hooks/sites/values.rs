//! Turns a value into the key of a table.

use core::any::{TypeId, type_name};
use core::hash::Hasher;
use core::marker::PhantomData;
use core::mem::{transmute, transmute_copy};

use super::observe;
use crate::format::{Key, SHORT_TEXT, TEXT_PREFIX, class};
use crate::record::{Place, Site};

/// Records a primitive or a string. Of any other type it records only the name, for a note.
#[inline]
pub fn value<T: ?Sized>(site: &'static Site, value: &T) {
    match Primitive::of(value) {
        Some(Primitive::Word(class, word)) => observe(Place::Annotated(site, class, ""), [word]),
        Some(Primitive::Wide(class, bits)) => observe(
            Place::Annotated(site, class, ""),
            [bits as u64, (bits >> 64) as u64],
        ),
        Some(Primitive::Text(text)) => observe_text(site, text),
        None => observe(Place::Annotated(site, class::OPAQUE, type_name::<T>()), [0]),
    }
}

/// Numbers come with their class.
enum Primitive<'a> {
    Word(u32, u64),
    Wide(u32, u128),
    Text(&'a str),
}

impl<'a> Primitive<'a> {
    #[inline(always)]
    fn of<T: ?Sized>(value: &'a T) -> Option<Self> {
        macro_rules! by_type {
            ($($($type:ty),+ => |$it:ident| $primitive:expr;)*) => {$($(
                if id_without_lifetimes::<T>() == TypeId::of::<$type>() {
                    // SAFETY: `T` is that type but for a lifetime, which outlives `'a`.
                    let $it = unsafe { transmute_copy::<&T, &'a $type>(&value) };
                    return Some($primitive);
                }
            )+)*};
        }
        by_type! {
            u8, u16, u32, usize => |it| Self::Word(class::UNSIGNED, *it as u64);
            u64 => |it| Self::Word(class::UNSIGNED, *it);
            i8, i16, i32, i64, isize => |it| Self::Word(class::SIGNED, *it as u64);
            u128 => |it| Self::Wide(class::WIDE_UNSIGNED, *it);
            i128 => |it| Self::Wide(class::WIDE_SIGNED, it.cast_unsigned());
            f32 => |it| Self::Word(class::F32, if it.is_nan() { f32::NAN } else { *it }.to_bits().into());
            f64 => |it| Self::Word(class::F64, if it.is_nan() { f64::NAN } else { *it }.to_bits());
            bool => |it| Self::Word(class::BOOL, u64::from(*it));
            char => |it| Self::Word(class::CHAR, u64::from(*it));
            str, &str => |it| Self::Text(it);
        }
        None
    }
}

/// The id that `T` would have if its lifetimes were all `'static`.
#[inline(always)]
fn id_without_lifetimes<T: ?Sized>() -> TypeId {
    trait Identified {
        fn id(&self) -> TypeId
        where
            Self: 'static;
    }
    impl<T: ?Sized> Identified for PhantomData<T> {
        #[inline(always)]
        fn id(&self) -> TypeId
        where
            Self: 'static,
        {
            TypeId::of::<T>()
        }
    }
    let marker: &dyn Identified = &PhantomData::<T>;
    // SAFETY: the marker holds no data that could be used past its lifetime.
    unsafe { transmute::<&dyn Identified, &(dyn Identified + 'static)>(marker) }.id()
}

fn observe_text(site: &'static Site, text: &str) {
    let place = Place::Annotated(site, class::TEXT, "");
    observe(place, key_of(text.as_bytes()));
}

#[inline(always)]
fn key_of(text: &[u8]) -> Key {
    if text.len() > SHORT_TEXT {
        let [first, second] = words::<{ TEXT_PREFIX / 8 }>(text);
        return [first, second, hash(text), text.len() as u64];
    }
    let mut key: Key = words(text);
    key[3] |= (text.len() as u64) << 56;
    key
}

/// The first bytes, padded with zeros. A copy of variable length would be a call.
#[inline(always)]
fn words<const WORDS: usize>(text: &[u8]) -> [u64; WORDS] {
    core::array::from_fn(|index| {
        let rest = text.get(index * 8..).unwrap_or_default();
        match rest.first_chunk() {
            Some(word) => u64::from_le_bytes(*word),
            None => (rest.iter().rev()).fold(0, |word, &byte| word << 8 | u64::from(byte)),
        }
    })
}

/// The same in every run and on every toolchain, so that profiles merge.
#[expect(
    deprecated,
    reason = "its replacement is not in `core`, and may change"
)]
fn hash(text: &[u8]) -> u64 {
    let mut hasher = core::hash::SipHasher::new();
    hasher.write(text);
    hasher.finish()
}
