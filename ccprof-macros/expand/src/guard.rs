//! Naming a centre, and putting a guard in front of code.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Block, Expr, ExprBlock, ExprClosure, Item, LitStr, Stmt, token};

use crate::Facts;

/// An expression of type `&'static Centre` for the source from `first` to `last`. Without a name,
/// the recorder derives one from the function that the expression is in.
pub fn centre(first: Span, last: Span, name: Option<&LitStr>) -> TokenStream {
    let file = file(first);
    let first_line = first.start().line as u32;
    // A macro can put a function together from tokens that were written far apart.
    let last_line = if last.file() == first.file() {
        first_line.max(last.end().line as u32)
    } else {
        first_line
    };
    let name = name.into_iter();
    quote!(::__ccprof::centre!(#file, #first_line, #last_line #(, #name)*))
}

/// Whether `code` has a centre of the function that it is in, and not only those of inner ones.
pub fn has_own_centre(code: TokenStream) -> bool {
    let tokens = Vec::from_iter(code);
    let is_word = |at: usize, word| matches!(&tokens[at], TokenTree::Ident(it) if it == word);
    (0..tokens.len())
        .take_while(|&at| !is_word(at, "fn") && !is_word(at, "static"))
        .any(|at| match &tokens[at] {
            TokenTree::Group(group) => has_own_centre(group.stream()),
            _ => at >= 3 && is_word(at - 3, "__ccprof") && is_word(at, "centre"),
        })
}

/// An expression for the name of the span's file.
pub fn file(span: Span) -> TokenStream {
    // A source rewriter's spans know of no file.
    match span.local_file() {
        Some(_) => span.file().into_token_stream(),
        None => quote!(::__ccprof::file!()),
    }
}

/// A variable that the user's code cannot see.
pub fn variable(name: &str) -> Ident {
    Ident::new(&format!("__ccprof_{name}"), Span::mixed_site())
}

/// A statement that keeps `guard` until the end of its block.
pub fn hold(guard: TokenStream) -> TokenStream {
    let variable = variable("guard");
    quote!(let #variable = #guard;)
}

/// A statement that enters `centre` until the end of its block.
pub fn enter(centre: &TokenStream) -> TokenStream {
    hold(quote!(::__ccprof::enter(#centre)))
}

/// Makes `statements` the first to run in `block`.
pub fn prepend(block: &mut Block, statements: TokenStream) {
    // Leading items stay in front, for `clippy::items_after_statements`.
    let is_item = |statement: &&Stmt| matches!(statement, Stmt::Item(_));
    let position = block.stmts.iter().take_while(is_item).count();
    let statements = Stmt::Expr(Expr::Verbatim(statements), None);
    block.stmts.insert(position, statements);
}

/// How many of a block's first statements are items that can stay outside what encloses the rest.
/// There they exist once, and keep their `type_name`.
fn leading_items(block: &Block, facts: &Facts) -> usize {
    // A `macro_rules!` may name a parameter.
    let stays = |it: &&Stmt| matches!(it, Stmt::Item(item) if !matches!(item, Item::Macro(_)));
    let count = block.stmts.iter().take_while(stays).count();
    let may_be_needed_by_them = |later: &Stmt| match later {
        Stmt::Item(_) => true,
        Stmt::Macro(call) => !facts.can_copy(&call.to_token_stream()),
        _ => false,
    };
    if block.stmts[count..].iter().any(may_be_needed_by_them) {
        0
    } else {
        count
    }
}

/// The statements that [`enclose`] would enclose.
pub fn code(block: &Block, facts: &Facts) -> TokenStream {
    let statements = &block.stmts[leading_items(block, facts)..];
    quote!(#(#statements)*)
}

/// Replaces the code in `block` with what `around` makes of a block that holds it. The function keeps
/// the user's braces, since rustc reports no dead code in a macro's.
pub fn enclose(block: &mut Block, facts: &Facts, around: impl FnOnce(TokenStream) -> TokenStream) {
    let inner = Block {
        brace_token: block.brace_token,
        stmts: block.stmts.split_off(leading_items(block, facts)),
    };
    let enclosed = Expr::Verbatim(around(inner.into_token_stream()));
    block.stmts.push(Stmt::Expr(enclosed, None));
}

/// `expr` → `{ statements expr }`, with new braces at `braces` unless `expr` has its own.
pub fn prepend_to_expr(expr: &mut Expr, statements: TokenStream, braces: Span) {
    match expr {
        Expr::Block(existing) => prepend(&mut existing.block, statements),
        _ => {
            let value = std::mem::replace(expr, Expr::PLACEHOLDER);
            let mut block = Block {
                brace_token: token::Brace(braces),
                stmts: vec![Stmt::Expr(value, None)],
            };
            prepend(&mut block, statements);
            *expr = Expr::Block(ExprBlock {
                attrs: Vec::new(),
                label: None,
                block,
            });
        }
    }
}

/// `|x| body` → `|x| { statements body }`
pub fn prepend_to_closure(closure: &mut ExprClosure, statements: TokenStream) {
    // Braces with the macro's span would give the closure the capture rules of the macro's edition.
    let braces = closure.inputs_begin.span;
    prepend_to_expr(&mut closure.body, statements, braces);
}
