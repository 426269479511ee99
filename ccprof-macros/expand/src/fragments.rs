//! Keeps the precedence of `macro_rules!` fragments.
//!
//! With `$e` bound to `1 + 1`, `$e * 2` is 4, because of invisible brackets round `$e`. rustc ignores
//! those brackets once a procedural macro has rebuilt the tokens, and would compute 3.

use proc_macro2::{Delimiter, Group, Spacing, TokenStream, TokenTree};
use syn::Expr;

/// Turns invisible brackets into parentheses wherever a neighbouring operator could split them.
pub fn parenthesise(tokens: TokenStream) -> TokenStream {
    rewrite(tokens.clone()).unwrap_or(tokens)
}

/// `None` if there is nothing to change.
fn rewrite(tokens: TokenStream) -> Option<TokenStream> {
    let mut tokens: Vec<_> = tokens.into_iter().collect();
    let mut changed = false;
    for position in 0..tokens.len() {
        let TokenTree::Group(group) = &tokens[position] else {
            continue;
        };
        let inner = rewrite(group.stream());
        let replacement = if needs_parentheses(group, &tokens[..position], &tokens[position + 1..])
        {
            // The macro's span keeps `unused_parens` quiet.
            Group::new(Delimiter::Parenthesis, inner.unwrap_or(group.stream()))
        } else if let Some(inner) = inner {
            let mut rebuilt = Group::new(group.delimiter(), inner);
            rebuilt.set_span(group.span());
            rebuilt
        } else {
            continue;
        };
        tokens[position] = replacement.into();
        changed = true;
    }
    changed.then(|| tokens.into_iter().collect())
}

fn needs_parentheses(group: &Group, before: &[TokenTree], after: &[TokenTree]) -> bool {
    if group.delimiter() != Delimiter::None {
        return false;
    }
    match syn::parse2(group.stream()) {
        Ok(Expr::Binary(_) | Expr::Cast(_) | Expr::Range(_) | Expr::Closure(_)) => {
            ends_with_operator(before) || starts_with_postfix(after) || starts_with_infix(after)
        }
        Ok(Expr::Unary(_) | Expr::Reference(_) | Expr::Lit(_)) => {
            group.stream().into_iter().count() > 1 && starts_with_postfix(after)
        }
        // `$f()` calls a field; `x.f()` would call a method.
        Ok(Expr::Field(_)) => {
            matches!(after, [TokenTree::Group(_), ..]) && starts_with_postfix(after)
        }
        // `if x == $s { … }` would take the struct's braces for the block.
        Ok(Expr::Struct(_)) => starts_with_postfix(after) || starts_with_block(after),
        _ => false,
    }
}

fn ends_with_operator(tokens: &[TokenTree]) -> bool {
    match tokens {
        [.., TokenTree::Punct(first), TokenTree::Punct(last)]
            if first.spacing() == Spacing::Joint =>
        {
            (first.as_char(), last.as_char()) != ('=', '>') && !",;:".contains(last.as_char())
        }
        [.., TokenTree::Punct(last)] => !",;:=".contains(last.as_char()),
        [.., TokenTree::Ident(last)] => last == "mut",
        _ => false,
    }
}

fn starts_with_infix(tokens: &[TokenTree]) -> bool {
    match tokens {
        [TokenTree::Punct(first), TokenTree::Punct(second), ..] if first.as_char() == '=' => {
            second.as_char() == '='
        }
        [TokenTree::Punct(first), ..] => !",;:=".contains(first.as_char()),
        [TokenTree::Ident(first), ..] => first == "as",
        _ => false,
    }
}

fn starts_with_postfix(tokens: &[TokenTree]) -> bool {
    match tokens.first() {
        Some(TokenTree::Punct(first)) => ".?".contains(first.as_char()),
        Some(TokenTree::Group(first)) => {
            matches!(
                first.delimiter(),
                Delimiter::Parenthesis | Delimiter::Bracket
            )
        }
        _ => false,
    }
}

fn starts_with_block(tokens: &[TokenTree]) -> bool {
    matches!(tokens.first(), Some(TokenTree::Group(first)) if first.delimiter() == Delimiter::Brace)
}
