//! Lets the optimiser go on turning a function's calls of itself into a loop.
//!
//! ```text
//! f(n - 1)   →   tail_call!(guard, f(n - 1))
//!            →   if guard.is_idle() { guard.leave(); f(n - 1) } else { f(n - 1) }
//! ```
//!
//! A guard that is dropped after the call keeps it from being a jump, and a deep recursion would
//! overflow the stack. In direct recursion the guard has nothing to restore, so dropping it early
//! changes nothing, even if the call turns out to be of another function with the same name.

use proc_macro2::Ident;
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Block, Expr, Item, Macro, Signature, Stmt};

use crate::exits;
use crate::guard::variable;
use crate::syntax::{ends_in, is_one_of, mentions, surround};

pub fn free_tail_calls(signature: &Signature, body: &mut Block) {
    let (function, guard) = (&signature.ident, variable("guard"));
    let has_locals = mentions(body.to_token_stream(), &["let"]);
    let is_opaque = mentions(signature.output.to_token_stream(), &["impl"]);
    let mut edit = |exit: &mut Expr| {
        if !is_tail_call(function, exit) {
            return;
        }
        let mut survey = Survey {
            is_opaque,
            ..Survey::default()
        };
        survey.visit_expr_mut(exit);
        // The new branches would drop such a temporary before the locals, and not after them.
        if !(survey.cannot_be_copied || survey.borrows_temporary && has_locals) {
            surround(exit, |exit| quote!(::__ccprof::tail_call!(#guard, #exit)));
        }
    };
    exits::for_each_tail(signature, body, &mut edit);
}

/// `f(…)`, or `x + f(…)` and the like, which the optimiser gives an accumulator.
fn is_tail_call(function: &Ident, exit: &Expr) -> bool {
    let binary = match exit {
        Expr::Binary(binary) => binary,
        Expr::Paren(inner) => return is_tail_call(function, &inner.expr),
        Expr::Unsafe(inner) => {
            return matches!(&inner.block.stmts[..], [Stmt::Expr(only, None)] if is_tail_call(function, only));
        }
        _ => return is_call_of(function, exit),
    };
    let (left, right) = (
        is_tail_call(function, &binary.left),
        is_tail_call(function, &binary.right),
    );
    match binary.op {
        BinOp::Add(_) | BinOp::Mul(_) | BinOp::BitAnd(_) | BinOp::BitOr(_) | BinOp::BitXor(_) => {
            left != right
        }
        BinOp::And(_) | BinOp::Or(_) => right,
        _ => false,
    }
}

/// `self.inner.len()` and `Vec::len(…)` are passed over: they mostly delegate.
fn is_call_of(function: &Ident, expr: &Expr) -> bool {
    match expr {
        Expr::Call(call) => {
            let Expr::Path(callee) = &*call.func else {
                return false;
            };
            match Vec::from_iter(callee.path.segments.iter().map(|segment| &segment.ident))[..] {
                [name] => name == function,
                [owner, .., name] => {
                    is_one_of(owner, &["Self", "self", "super", "crate"]) && name == function
                }
                [] => false,
            }
        }
        Expr::MethodCall(call) => {
            call.method == *function && matches!(*call.receiver, Expr::Path(_))
        }
        _ => false,
    }
}

#[derive(Default)]
struct Survey {
    /// Whether the function returns an `impl Trait`, which might hold a closure that it is given.
    is_opaque: bool,
    /// Each copy might have a type, or items, of its own.
    cannot_be_copied: bool,
    borrows_temporary: bool,
}

impl VisitMut for Survey {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.cannot_be_copied |= matches!(expr, Expr::Verbatim(_))
            || self.is_opaque && matches!(expr, Expr::Async(_) | Expr::Closure(_));
        let is_temporary = |place: &Expr| {
            !matches!(
                place,
                Expr::Path(_) | Expr::Lit(_) | Expr::Field(_) | Expr::Index(_) | Expr::Unary(_)
            )
        };
        self.borrows_temporary |= match &*expr {
            Expr::Reference(borrow) => is_temporary(&borrow.expr),
            Expr::MethodCall(call) => is_temporary(&call.receiver),
            Expr::Field(field) => is_temporary(&field.base),
            Expr::Index(index) => is_temporary(&index.expr),
            Expr::Unary(unary) => is_temporary(&unary.expr),
            Expr::Binary(binary)
                if matches!(
                    binary.op,
                    BinOp::Eq(_)
                        | BinOp::Ne(_)
                        | BinOp::Lt(_)
                        | BinOp::Le(_)
                        | BinOp::Gt(_)
                        | BinOp::Ge(_)
                ) =>
            {
                is_temporary(&binary.left) || is_temporary(&binary.right)
            }
            _ => false,
        };
        visit_mut::visit_expr_mut(self, expr);
    }

    fn visit_item_mut(&mut self, _: &mut Item) {
        self.cannot_be_copied = true;
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        self.cannot_be_copied |= !ends_in(&call.path, &["matches", "cfg", "vec"]);
    }

    /// Such as `#[cfg]`, which must stay on the whole expression.
    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {
        self.cannot_be_copied = true;
    }
}
