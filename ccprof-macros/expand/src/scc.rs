//! `scc!`: a cost centre round one expression.
//!
//! ```text
//! scc!("name", VALUE)          →   { let guard = enter(centre!(…)); VALUE }
//! scc!("name", async { … })    →   { enter_at_first_poll(centre!(…), async { … }) }
//! ```

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::{Error, Expr, LitStr, Result, Stmt, Token};

use crate::annotation::parse_name;
use crate::syntax::{compile_error, last_argument};
use crate::{Build, fragments, guard, suspension};

const USAGE: &str = "expected `scc!(\"name\", expression)`";
const SUSPENDS: &str = "`scc!` cannot stay entered while the task is suspended; \
    write `scc!(\"name\", async { … }).await`";

/// Expands `scc!(input)`.
pub fn scc(input: TokenStream, build: Build) -> TokenStream {
    let (name, value) = match arguments.parse2(fragments::parenthesise(input)) {
        Ok(arguments) => arguments,
        Err(error) => return compile_error(error),
    };
    if let Some(span) = suspension::find(value.to_token_stream()) {
        let error = compile_error(Error::new(span, SUSPENDS));
        return block(error, value);
    }
    let centre = guard::centre(Span::call_site(), Span::call_site(), Some(&name));
    match build {
        Build::Plain => block(TokenStream::new(), value),
        Build::Profiled if matches!(value, Expr::Async(_)) => {
            quote!({ ::__ccprof::enter_at_first_poll(#centre, #value) })
        }
        Build::Profiled => block(guard::enter(&centre), value),
    }
}

fn arguments(input: ParseStream) -> Result<(LitStr, Expr)> {
    if input.is_empty() {
        return Err(Error::new(Span::call_site(), USAGE));
    }
    let name = parse_name(input)?;
    if input.parse::<Option<Token![,]>>()?.is_none() {
        return Err(Error::new(name.span(), USAGE));
    }
    Ok((name, last_argument(input, USAGE)?))
}

fn block(statements: TokenStream, value: Expr) -> TokenStream {
    // Braces are natural in `scc!("name", { f() })`, but look needless inside the macro's own.
    let excuse = matches!(&value, Expr::Block(inner) if inner.block.stmts.len() == 1)
        .then(|| quote!(#[allow(unused_braces)]));
    // Printed as a statement, `match x { … } + 1` gets the parentheses that it needs there.
    let value = Stmt::Expr(value, None);
    quote!({ #statements #excuse #value })
}
