//! Finds the commonest words and pairs of words in a made-up text.
//!
//! Its profile shows one waste: `normalise` allocates a string for every word, on two paths.

use std::collections::HashMap;

use ccprof_rt::{cost_centre, scc};

#[cost_centre]
fn main() {
    let text = Author { seed: 1 }.write(150_000);
    println!("words: {:?}", commonest(count_words(&text)));
    println!("pairs: {:?}", commonest(count_pairs(&text)));
}

struct Author {
    seed: u64,
}

#[cost_centre]
impl Author {
    fn write(&mut self, sentences: usize) -> String {
        (0..sentences).map(|_| self.sentence()).collect()
    }

    fn sentence(&mut self) -> String {
        let words: Vec<String> = (0..4 + self.below(12)).map(|_| self.word()).collect();
        words.join(" ") + ".\n"
    }

    fn word(&mut self) -> String {
        const SYLLABLES: [&str; 8] = ["Ka", "lo", "mi", "ne", "Ru", "sa", "to", "vi"];
        (0..=self.below(3))
            .map(|_| SYLLABLES[self.below(8)])
            .collect()
    }

    #[cost_centre(skip)]
    fn below(&mut self, limit: usize) -> usize {
        self.seed = self.seed.wrapping_mul(6364136223846793005).wrapping_add(1);
        (self.seed >> 33) as usize % limit
    }
}

#[cost_centre]
fn normalise(word: &str) -> String {
    word.trim_end_matches('.').to_lowercase()
}

#[cost_centre]
fn count_words(text: &str) -> HashMap<String, usize> {
    let mut counts = HashMap::new();
    for word in text.split_whitespace() {
        *counts.entry(normalise(word)).or_default() += 1;
    }
    counts
}

#[cost_centre]
fn count_pairs(text: &str) -> HashMap<String, usize> {
    let mut counts = HashMap::new();
    for line in text.lines() {
        let words: Vec<String> = line.split(' ').map(normalise).collect();
        for pair in words.windows(2) {
            *counts.entry(scc!("join", pair.join(" "))).or_default() += 1;
        }
    }
    counts
}

#[cost_centre]
fn commonest(counts: HashMap<String, usize>) -> Vec<(String, usize)> {
    let mut ranked = Vec::from_iter(counts);
    scc!("sort", ranked.sort_by(|a, b| (b.1, &a.0).cmp(&(a.1, &b.0))));
    ranked.truncate(3);
    ranked
}
