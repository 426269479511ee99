//! Parses a JSON file and prints it again, indented.

fn main() {
    if std::env::args().any(|argument| argument == "--help") {
        return;
    }
    let text = std::fs::read_to_string(std::env::args().nth(1).unwrap()).unwrap();
    let value: serde_json::Value = serde_json::from_str(&text).unwrap();
    println!("{}", serde_json::to_string_pretty(&value).unwrap());
}
