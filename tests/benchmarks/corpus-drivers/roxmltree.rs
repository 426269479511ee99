//! Parses an XML file and counts its elements by name.

use std::collections::BTreeMap;

fn main() {
    if std::env::args().any(|argument| argument == "--help") {
        return;
    }
    let text = std::fs::read_to_string(std::env::args().nth(1).unwrap()).unwrap();
    let document = roxmltree::Document::parse(&text).unwrap();
    let mut counts = BTreeMap::new();
    for element in document.descendants().filter(|node| node.is_element()) {
        let (elements, attributes) = counts.entry(element.tag_name().name()).or_insert((0, 0));
        *elements += 1;
        *attributes += element.attributes().count();
    }
    println!("{counts:?}");
}
