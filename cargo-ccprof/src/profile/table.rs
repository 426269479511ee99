//! Rows, of which those with one key are folded into one.

use std::collections::hash_map::Entry;
use std::hash::Hash;

use foldhash::HashMap;

pub struct Table<K, R> {
    rows: Vec<R>,
    indices: HashMap<K, u32>,
}

impl<K, R> Default for Table<K, R> {
    fn default() -> Self {
        Self {
            rows: Vec::new(),
            indices: HashMap::default(),
        }
    }
}

impl<K: Hash + Eq, R> Table<K, R> {
    /// Makes room for that many rows in all.
    pub fn expect(&mut self, rows: usize) {
        let more = rows.saturating_sub(self.rows.len());
        self.rows.reserve(more);
        self.indices.reserve(more);
    }

    /// Gives the row's index.
    pub fn add(&mut self, key: K, row: R, fold: impl FnOnce(&mut R, R)) -> u32 {
        match self.indices.entry(key) {
            Entry::Occupied(known) => {
                fold(&mut self.rows[*known.get() as usize], row);
                *known.get()
            }
            Entry::Vacant(place) => {
                self.rows.push(row);
                *place.insert(self.rows.len() as u32 - 1)
            }
        }
    }

    pub fn entry(&mut self, key: K, new: impl FnOnce() -> R) -> &mut R {
        let index = self.indices.entry(key).or_insert_with(|| {
            self.rows.push(new());
            self.rows.len() as u32 - 1
        });
        &mut self.rows[*index as usize]
    }

    pub fn rows(&self) -> &[R] {
        &self.rows
    }

    pub fn into_rows(self) -> Vec<R> {
        self.rows
    }
}

impl<K: Hash + Eq + Clone> Table<K, K> {
    pub fn intern_all(&mut self, rows: Vec<K>) -> Vec<u32> {
        rows.into_iter()
            .map(|row| self.add(row.clone(), row, |_, _| {}))
            .collect()
    }
}
