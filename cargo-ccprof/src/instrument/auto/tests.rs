use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;

use super::layout::Leaves;
use super::parse;

/// Each token's text, line and column.
fn places(tokens: TokenStream) -> Vec<(String, usize, usize)> {
    let mut all = Vec::new();
    for token in tokens {
        let start = token.span().start();
        match token {
            TokenTree::Group(group) => {
                all.push((format!("{:?}", group.delimiter()), start.line, start.column));
                all.extend(places(group.stream()));
            }
            leaf => all.push((leaf.to_string(), start.line, start.column)),
        }
    }
    all
}

#[test]
fn printing_an_unedited_file_moves_no_token() {
    let sources = ccprof_recorder::sources::FILES
        .iter()
        .map(|(_, text)| *text);
    let awkward = "/** a\n b */ fn f<'a>(x: &'a ((u8,),)) -> u8 { //! inner\n\tlet async = r#\"x\ny\"#; x.0.0 - -1 } /* c */ struct S;";
    for source in sources.chain([awkward]) {
        let printed = Leaves::of(parse::file(source).unwrap().into_token_stream()).print(source);
        assert_eq!(
            places(printed.parse().unwrap()),
            places(source.parse().unwrap()),
            "{printed}"
        );
    }
}
