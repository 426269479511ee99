//! Promises about the tokens themselves, which no compiled program shows.

use ccprof_expand::{Build, Deferred, cost_centre, deferred, scc};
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
fn a_plain_build_gets_the_tokens_back() {
    let same = |output: TokenStream, text| assert_eq!(output.to_string(), tokens(text).to_string());
    let plain = Build::Plain;
    same(cost_centre(tokens(""), tokens(MODULE), plain), MODULE);
    same(scc(tokens(r#""name", f(1)"#), plain), "{ f(1) }");
    same(
        deferred(Deferred::Closure, tokens("|x| f(x)"), plain),
        "| x | f(x)",
    );
    same(
        deferred(Deferred::Thunk, tokens("f(1)"), plain),
        "move | | f(1)",
    );
}

#[test]
fn wrapping_keeps_the_order_and_the_lines_of_what_was_written() {
    let wrapped = cost_centre(tokens(""), tokens(MODULE), Build::Profiled);
    assert_eq!(wrapped.to_string().matches("centre !").count(), 3);
    assert_eq!(written_names(wrapped), written_names(tokens(MODULE)));
}

#[test]
fn a_centre_covers_the_lines_of_its_function() {
    let wrapped = cost_centre(tokens(""), tokens(MODULE), Build::Profiled).to_string();
    for lines in ["2u32 , 6u32", "7u32 , 9u32", "10u32 , 13u32"] {
        assert!(wrapped.contains(lines), "no {lines} in {wrapped}");
    }
}

#[test]
fn scc_rejects_only_what_suspends_its_own_task() {
    let is_rejected = |value: &str| {
        let output = scc(tokens(&format!("\"name\", {value}")), Build::Plain);
        output.to_string().contains("compile_error")
    };
    for value in [
        "f().await",
        "async { f() }.await",
        "println!(\"{}\", f().await)",
        "tokio::select! { x = f() => x }",
        "g(async |x| x, f().await)",
    ] {
        assert!(is_rejected(value), "{value}");
    }
    for value in [
        "block_on(async move { f().await })",
        "g(async |x, y| f(x, y).await, 1)",
        "{ async fn g() { f().await } g }",
        "select! { recv(channel) -> x => x }",
        "stream! { yield f().await }",
    ] {
        assert!(!is_rejected(value), "{value}");
    }
}
