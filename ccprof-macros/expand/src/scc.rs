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

use crate::syntax::compile_error;
use crate::{Facts, fragments, guard};

/// Expands `scc!(input)`.
pub fn scc(input: TokenStream) -> TokenStream {
    let (name, value) = match arguments.parse2(fragments::parenthesise(input)) {
        Ok(arguments) => arguments,
        Err(error) => return compile_error(error),
    };
    let centre = guard::centre(Span::call_site(), Span::call_site(), Some(&name));
    if matches!(value, Expr::Async(_)) {
        return quote!({ ::__ccprof::enter_at_first_poll(#centre, #value) });
    }
    // The centre would stay entered while other tasks run.
    if Facts::of_this_crate().hides_await(&value.to_token_stream()) {
        let message = "a macro in `scc!` awaits; write `scc!(\"name\", async { … }).await`";
        return compile_error(Error::new(name.span(), message));
    }
    let guard = guard::enter(&centre);
    // Braces are natural in `scc!("name", { f() })`, but look needless inside the macro's own.
    let excuse = matches!(&value, Expr::Block(inner) if inner.block.stmts.len() == 1)
        .then(|| quote!(#[allow(unused_braces)]));
    // Printed as a statement, `match x { … } + 1` gets the parentheses that it needs there.
    let value = Stmt::Expr(value, None);
    quote!({ #guard #excuse #value })
}

fn arguments(input: ParseStream) -> Result<(LitStr, Expr)> {
    let name = input.parse()?;
    input.parse::<Token![,]>()?;
    let mut value = input.parse()?;
    input.parse::<Option<Token![,]>>()?;
    // What a `macro_rules!` passes on as `$e` comes in invisible brackets.
    while let Expr::Group(group) = value {
        value = *group.expr;
    }
    Ok((name, value))
}
