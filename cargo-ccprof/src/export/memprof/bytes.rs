//! LLVM's on-disk building blocks: unpadded little-endian integers, and the chained hash table.

#[derive(Default)]
pub struct Bytes(pub Vec<u8>);

/// A `u64` that is written before its value is known.
#[derive(Clone, Copy)]
pub struct Blank(usize);

/// Whether each item of a table states the length of its key.
#[derive(Clone, Copy, PartialEq)]
pub enum KeyLength {
    Stated,
    Implied,
}

impl Bytes {
    pub fn u32(&mut self, value: u32) {
        self.0.extend(value.to_le_bytes());
    }

    pub fn u64(&mut self, value: u64) {
        self.0.extend(value.to_le_bytes());
    }

    pub fn u64s(&mut self, values: &[u64]) {
        values.iter().for_each(|&value| self.u64(value));
    }

    pub fn offset(&self) -> u64 {
        self.0.len() as u64
    }

    pub fn blank(&mut self) -> Blank {
        self.u64(0);
        Blank(self.0.len() - size_of::<u64>())
    }

    pub fn fill(&mut self, Blank(at): Blank, value: u64) {
        self.0[at..at + size_of::<u64>()].copy_from_slice(&value.to_le_bytes());
    }

    /// Makes `blank` the offset of what is written next.
    pub fn point_here(&mut self, blank: Blank) {
        self.fill(blank, self.offset());
    }

    /// Writes the payload and then the index, at which it points `table`. A key is its own hash.
    pub fn hash_table<T>(
        &mut self,
        table: Blank,
        key_length: KeyLength,
        mut items: Vec<(u64, T)>,
        mut write_data: impl FnMut(&mut Self, &T),
    ) {
        let mut buckets = vec![0; items.len().next_power_of_two()];
        let mask = buckets.len() - 1;
        let bucket_of = |item: &(u64, T)| item.0 as usize & mask;
        items.sort_by_key(bucket_of);
        for chain in items.chunk_by(|a, b| bucket_of(a) == bucket_of(b)) {
            buckets[bucket_of(&chain[0])] = self.offset();
            self.0.extend((chain.len() as u16).to_le_bytes());
            for (key, data) in chain {
                self.u64(*key);
                if key_length == KeyLength::Stated {
                    self.u64(size_of_val(key) as u64);
                }
                let length = self.blank();
                self.u64(*key);
                let start = self.offset();
                write_data(self, data);
                self.fill(length, self.offset() - start);
            }
        }
        self.0.resize(self.0.len().next_multiple_of(8), 0);
        self.point_here(table);
        self.u64s(&[buckets.len() as u64, items.len() as u64]);
        self.u64s(&buckets);
    }
}
