//! Promises about the tokens themselves, which no compiled program shows.

use ccprof_expand::cost_centre;
use proc_macro2::{TokenStream, TokenTree};

const MODULE: &str = r#"mod m {
    fn ordinary(a: u8) -> u8 {
        static TABLE: LazyLock<u8> = LazyLock::new(make);
        first(a);
        second(CELL.get_or_init(|| third()))
    }
    async fn suspending() -> u8 {
        fourth().await
    }
    fn returning() -> impl Future {
        if fifth() { return sixth(); }
        seventh()
    }
}"#;

fn tokens(text: &str) -> TokenStream {
    text.parse().unwrap()
}

/// The identifiers that come from parsed text, each with its line.
fn written_names(tokens: TokenStream) -> Vec<(String, usize)> {
    let names = tokens.into_iter().flat_map(|token| match token {
        TokenTree::Group(group) => written_names(group.stream()),
        TokenTree::Ident(name) if !name.span().byte_range().is_empty() => {
            vec![(name.to_string(), name.span().start().line)]
        }
        _ => Vec::new(),
    });
    names.collect()
}

#[test]
fn wrapping_keeps_the_order_and_the_lines_of_what_was_written() {
    let wrapped = cost_centre(tokens(""), tokens(MODULE));
    assert_eq!(wrapped.to_string().matches("centre !").count(), 3);
    assert_eq!(written_names(wrapped), written_names(tokens(MODULE)));
}

#[test]
fn a_centre_covers_the_lines_of_its_function() {
    let wrapped = cost_centre(tokens(""), tokens(MODULE)).to_string();
    for lines in ["2u32 , 6u32", "7u32 , 9u32", "10u32 , 13u32"] {
        assert!(wrapped.contains(lines), "no {lines} in {wrapped}");
    }
}
