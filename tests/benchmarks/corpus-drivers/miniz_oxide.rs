//! Compresses a file and expands it again.

fn main() {
    if std::env::args().any(|argument| argument == "--help") {
        return;
    }
    let data = std::fs::read(std::env::args().nth(1).unwrap()).unwrap();
    let packed = miniz_oxide::deflate::compress_to_vec_zlib(&data, 6);
    let unpacked = miniz_oxide::inflate::decompress_to_vec_zlib(&packed).unwrap();
    println!("{} bytes, same: {}", packed.len(), unpacked == data);
}
