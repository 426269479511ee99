//! Finds the expressions whose value a function returns.

use proc_macro2::{Ident, TokenTree};
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprBlock, ExprUnsafe, Item, Local, Macro, Pat, Stmt};

use crate::syntax::{ends_in, mentions};

type Edit<'a> = &'a mut dyn FnMut(&mut Expr);

/// Edits the operand of each `return` and the last expression, branch by branch.
pub fn for_each(body: &mut Block, edit: Edit) {
    Returns(&mut |value| for_each_branch(value, edit)).visit_block_mut(body);
    if let Some(last) = value_of(body) {
        for_each_branch(last, edit);
    }
}

/// Edits every returned value, or none if one might be missed. This suits an edit that changes the
/// type behind an `impl Trait`, on which all exits must agree.
pub fn for_all_or_none(function: &Ident, body: &mut Block, edit: Edit) {
    let mut survey = Survey::new(function);
    survey.visit_block_mut(body);
    // To syn, a macro in braces is a statement even where it gives the body its value.
    if matches!(body.stmts.last(), Some(Stmt::Macro(call)) if call.semi_token.is_none()) {
        return;
    }
    let last = last_expression(body);
    if last.as_deref().is_some_and(has_attributes) {
        return;
    }
    match last {
        // No other exit can have the type of this block.
        Some(last @ Expr::Async(_)) => return edit(last),
        // A recursive call has the edited type already.
        _ if survey.hidden_return || (survey.recurses && survey.branches) => return,
        Some(Expr::Return(_)) | None => {}
        // As an argument, a block would draw `unused_braces`.
        Some(Expr::Block(_)) => return,
        // It may have no value, and then the edit would be unreachable code.
        Some(last) if survey.returns && may_diverge(last) => return,
        Some(last) => edit(last),
    }
    Returns(edit).visit_block_mut(body);
}

fn last_expression(block: &mut Block) -> Option<&mut Expr> {
    match block.stmts.last_mut()? {
        Stmt::Expr(last, None) => Some(last),
        _ => None,
    }
}

/// The last expression, or the value in a final `let name = value; name`.
fn value_of(block: &mut Block) -> Option<&mut Expr> {
    let is_named = matches!(&block.stmts[..], [.., Stmt::Local(Local { pat: Pat::Ident(bound), .. }), Stmt::Expr(Expr::Path(last), None)]
        if last.path.is_ident(&bound.ident) && bound.by_ref.is_none());
    match &mut block.stmts[..] {
        [.., Stmt::Local(named), _] if is_named => named.init.as_mut().map(|init| &mut *init.expr),
        [.., Stmt::Expr(last, None)] => Some(last),
        _ => None,
    }
}

fn for_each_branch(expr: &mut Expr, edit: Edit) {
    let branches: Vec<&mut Expr> = match expr {
        Expr::Block(ExprBlock { block, .. }) | Expr::Unsafe(ExprUnsafe { block, .. }) => {
            value_of(block).into_iter().collect()
        }
        Expr::If(choice) => {
            let otherwise = choice.else_branch.as_mut().map(|(_, branch)| &mut **branch);
            let then = value_of(&mut choice.then_branch);
            then.into_iter().chain(otherwise).collect()
        }
        Expr::Match(choice) => choice.arms.iter_mut().map(|arm| &mut *arm.body).collect(),
        _ => return edit(expr),
    };
    for branch in branches {
        for_each_branch(branch, edit);
    }
}

/// `#[cfg]` can make an earlier expression the last one.
fn has_attributes(expr: &Expr) -> bool {
    let first = expr.to_token_stream().into_iter().next();
    matches!(first, Some(TokenTree::Punct(punct)) if punct.as_char() == '#')
}

/// Whether `expr` may have no value, or may hold a `return` that an edit round it would hide.
fn may_diverge(expr: &Expr) -> bool {
    matches!(expr, Expr::Loop(_) | Expr::Macro(_)) || mentions(expr.to_token_stream(), &["return"])
}

/// A `return` in one of these does not leave the function.
fn has_own_returns(expr: &Expr) -> bool {
    matches!(expr, Expr::Async(_) | Expr::Closure(_) | Expr::Const(_))
}

struct Returns<'a>(Edit<'a>);

impl VisitMut for Returns<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if has_own_returns(expr) {
            return;
        }
        visit_mut::visit_expr_mut(self, expr);
        if let Expr::Return(exit) = expr
            && let Some(value) = &mut exit.expr
        {
            (self.0)(value);
        }
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}

/// The control flow of a function's body.
struct Survey<'a> {
    function: &'a Ident,
    returns: bool,
    /// A macro, or code that was not parsed, may hold a `return`.
    hidden_return: bool,
    branches: bool,
    recurses: bool,
}

impl<'a> Survey<'a> {
    fn new(function: &'a Ident) -> Self {
        Self {
            function,
            returns: false,
            hidden_return: false,
            branches: false,
            recurses: false,
        }
    }
}

impl VisitMut for Survey<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if has_own_returns(expr) {
            return;
        }
        self.returns |= matches!(expr, Expr::Return(_));
        self.branches |= matches!(expr, Expr::Return(_) | Expr::If(_) | Expr::Match(_));
        self.hidden_return |= matches!(expr, Expr::Verbatim(_));
        visit_mut::visit_expr_mut(self, expr);
    }

    fn visit_ident_mut(&mut self, ident: &mut Ident) {
        self.recurses |= ident == self.function;
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        #[rustfmt::skip]
        const NEVER_RETURN: &[&str] = &[
            "assert", "assert_eq", "assert_ne", "debug_assert", "debug_assert_eq", "debug_assert_ne",
            "panic", "todo", "unimplemented", "unreachable", "cfg", "matches", "vec",
            "format", "print", "println", "eprint", "eprintln", "write", "writeln",
            "trace", "debug", "info", "warn", "error", "scc", "closure", "thunk",
        ];
        self.hidden_return |=
            !ends_in(&call.path, NEVER_RETURN) || mentions(call.tokens.clone(), &["return"]);
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}
