//! The calls of one function that the optimiser may turn into jumps.
//!
//! It sees through much: `1 + f()`, `Ok(f()?)`, `x.map_or(0, |x| f(x))`. So a call counts as a tail
//! call unless something that cannot be optimised away surely follows it.

use std::collections::HashSet;

use proc_macro2::{TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Block, Expr, Item, Macro, PatIdent, Signature, Stmt, Token, UnOp};

use super::names::last_segment;

/// Functions and macros that write to memory or to the outside, and the owners of a `new` that does.
const EFFECTS: &str = "push push_str push_back push_front insert extend extend_from_slice append resize \
    pop truncate clear write_all write_str write writeln print println eprint eprintln vec format collect \
    to_string to_vec Box Rc Arc";

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Target {
    Free(String),
    /// A method, or a function of an `impl` or a trait.
    Associated(String),
    /// `self.f()` or `Self::f()`
    Own(String),
    /// `Type::f()`
    OfType(String, String),
    /// A variable, a field or the like.
    Pointer,
    Macro(String),
}

impl Target {
    pub fn name(&self) -> &str {
        use Target::*;
        match self {
            Free(name) | Associated(name) | Own(name) | OfType(_, name) | Macro(name) => name,
            Pointer => "",
        }
    }
}

#[derive(Default)]
pub struct Calls {
    pub tail: Vec<Target>,
    pub others: Vec<Target>,
    /// Those of the tail calls whose results go into a sum or the like.
    pub operands: HashSet<Target>,
    /// The tail calls of closures that may be called from anywhere.
    pub of_stored_closures: Vec<Target>,
}

impl Calls {
    pub fn of(signature: &mut Signature, body: &mut Block) -> Self {
        let mut reading = Reading::default();
        reading.visit_signature_mut(signature);
        visit_mut::visit_block_mut(&mut reading.variables, body);
        (reading.is_last, reading.ends_function) = (true, true);
        reading.visit_block_mut(body);
        reading.calls
    }
}

#[derive(Default)]
struct Variables(HashSet<String>);

impl VisitMut for Variables {
    fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
        self.0.insert(binding.ident.unraw().to_string());
        visit_mut::visit_pat_ident_mut(self, binding);
    }
}

#[derive(Default)]
struct Reading {
    calls: Calls,
    variables: Variables,
    /// Whether nothing surely follows the code at hand, in its function or closure.
    is_last: bool,
    /// Whether the same holds for that closure, in the function.
    ends_function: bool,
    is_in_stored_closure: bool,
}

impl Reading {
    fn with(&mut self, is_last: bool, read: impl FnOnce(&mut Self)) {
        let outer = (self.is_last, self.ends_function, self.is_in_stored_closure);
        self.is_last = is_last;
        read(self);
        (self.is_last, self.ends_function, self.is_in_stored_closure) = outer;
    }

    fn note(&mut self, target: Target) {
        if self.is_last && self.is_in_stored_closure {
            self.calls.of_stored_closures.push(target.clone());
        }
        match self.is_last && self.ends_function {
            true => self.calls.tail.push(target),
            false => self.calls.others.push(target),
        }
    }

    fn closure(&mut self, body: &mut Expr, is_stored: bool) {
        let ends_function = self.ends_function && self.is_last;
        self.with(true, |reading| {
            (reading.ends_function, reading.is_in_stored_closure) = (ends_function, is_stored);
            reading.visit_expr_mut(body);
        });
    }

    fn call(&mut self, callee: &Expr) {
        let target = Self::target_of(callee);
        if matches!(&target, Some(Target::Free(name)) if self.variables.0.contains(name)) {
            self.note(Target::Pointer);
        }
        target.into_iter().for_each(|target| self.note(target));
    }

    fn target_of(callee: &Expr) -> Option<Target> {
        let Expr::Path(callee) = callee else {
            return Some(Target::Pointer);
        };
        let name = last_segment(&callee.path);
        let owner = callee.path.segments.iter().rev().nth(1);
        let is_constructor = name.starts_with(char::is_uppercase) && name != name.to_uppercase();
        Some(match owner.map(|owner| owner.ident.to_string()) {
            _ if is_constructor => return None,
            _ if name.starts_with(char::is_uppercase) => Target::Pointer,
            _ if callee.qself.is_some() => Target::Associated(name),
            Some(owner) if owner == "Self" => Target::Own(name),
            Some(owner) if owner.starts_with(char::is_uppercase) => Target::OfType(owner, name),
            _ => Target::Free(name),
        })
    }
}

impl VisitMut for Reading {
    fn visit_block_mut(&mut self, block: &mut Block) {
        self.with(self.is_last, |reading| {
            for statement in block.stmts.iter_mut().rev() {
                reading.visit_stmt_mut(statement);
                reading.is_last = match statement {
                    Stmt::Expr(last @ (Expr::Return(_) | Expr::Break(_)), _) => !has_effect(last),
                    Stmt::Expr(value, _) => reading.is_last && !has_effect(value),
                    Stmt::Local(local) => {
                        reading.is_last && !local.init.iter().any(|it| has_effect(&it.expr))
                    }
                    Stmt::Macro(call) => {
                        reading.is_last && !is_effect(&last_segment(&call.mac.path))
                    }
                    Stmt::Item(_) => reading.is_last,
                };
            }
        });
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let operands_are_last = match &*expr {
            Expr::Return(_) | Expr::Break(_) => true,
            expr => self.is_last && !is_effect_itself(expr),
        };
        let target = match &*expr {
            Expr::Call(call) => {
                self.call(&call.func);
                None
            }
            Expr::MethodCall(call) => {
                let is_own = matches!(&*call.receiver, Expr::Path(it) if it.path.is_ident("self"));
                let target = if is_own {
                    Target::Own
                } else {
                    Target::Associated
                };
                Some(target(call.method.unraw().to_string()))
            }
            operator => method_of(operator).map(|name| Target::Associated(name.to_owned())),
        };
        target.into_iter().for_each(|target| self.note(target));
        let (first, is_arithmetic) = (self.calls.tail.len(), is_arithmetic(expr));
        self.with(operands_are_last, |reading| match expr {
            Expr::Closure(closure) => reading.closure(&mut closure.body, true),
            Expr::MethodCall(call) => {
                reading.visit_expr_mut(&mut call.receiver);
                let may_store = !is_adaptor(&call.method.to_string());
                // The first of `map_or(a, f)` and `fold(a, f)` is a value.
                let values = usize::from(call.args.len() > 1 && call.method != "map_or_else");
                for (position, argument) in call.args.iter_mut().enumerate() {
                    match argument {
                        Expr::Closure(closure) => reading.closure(&mut closure.body, may_store),
                        Expr::Path(_) if !may_store && position >= values => reading.call(argument),
                        _ => reading.visit_expr_mut(argument),
                    }
                }
            }
            _ => visit_mut::visit_expr_mut(reading, expr),
        });
        if is_arithmetic {
            let Calls { tail, operands, .. } = &mut self.calls;
            operands.extend(tail[first..].iter().cloned());
        }
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        self.note(Target::Macro(last_segment(&call.path)));
        let arguments = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
        let are_last = self.is_last && !is_effect(&last_segment(&call.path));
        self.with(are_last, |reading| {
            if arguments.is_err() {
                (calls_in(call.tokens.clone()).into_iter()).for_each(|it| reading.note(it));
            }
            (arguments.into_iter().flatten()).for_each(|mut it| reading.visit_expr_mut(&mut it));
        });
    }

    fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
        self.variables.visit_pat_ident_mut(binding);
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}

/// Whatever may be called in tokens that cannot be parsed.
pub fn calls_in(tokens: TokenStream) -> Vec<Target> {
    let (mut tokens, mut calls) = (tokens.into_iter().peekable(), Vec::new());
    while let Some(token) = tokens.next() {
        match (token, tokens.peek()) {
            (TokenTree::Group(group), _) => calls.extend(calls_in(group.stream())),
            (TokenTree::Ident(word), _) if word == "fn" => _ = tokens.next(),
            (TokenTree::Ident(name), Some(TokenTree::Group(_))) => calls.extend(
                [Target::Free, Target::Associated].map(|target| target(name.unraw().to_string())),
            ),
            (TokenTree::Ident(name), Some(TokenTree::Punct(mark))) if mark.as_char() == '!' => {
                calls.push(Target::Macro(name.to_string()));
            }
            _ => {}
        }
    }
    calls
}

/// Whether a method's name is like those of the standard library's that only call their closures.
pub fn is_adaptor(name: &str) -> bool {
    const WORDS: &str = "all and any by each else filter find fold map position retain while";
    (name.split('_')).any(|word| WORDS.split(' ').any(|it| it == word))
}

/// Whether the optimiser can give it an accumulator.
fn is_arithmetic(expr: &Expr) -> bool {
    use BinOp::{Add, BitAnd, BitOr, BitXor, Mul};
    match expr {
        Expr::Binary(it) => matches!(it.op, Add(_) | Mul(_) | BitAnd(_) | BitOr(_) | BitXor(_)),
        Expr::MethodCall(it) => it.method == "wrapping_add" || it.method == "wrapping_mul",
        _ => false,
    }
}

fn is_effect(name: &str) -> bool {
    EFFECTS.split_ascii_whitespace().any(|it| it == name)
}

fn is_effect_itself(expr: &Expr) -> bool {
    let is_in_memory =
        |place: &Expr| matches!(place, Expr::Field(_) | Expr::Index(_) | Expr::Unary(_));
    match expr {
        Expr::ForLoop(_) | Expr::Loop(_) | Expr::While(_) => true,
        Expr::Assign(assignment) => is_in_memory(&assignment.left),
        Expr::Binary(binary) => {
            matches!(binary.op, BinOp::AddAssign(_) | BinOp::SubAssign(_))
                && is_in_memory(&binary.left)
        }
        Expr::MethodCall(call) => is_effect(&call.method.to_string()),
        Expr::Macro(call) => is_effect(&last_segment(&call.mac.path)),
        Expr::Call(call) => matches!(&*call.func, Expr::Path(callee)
            if callee.path.segments.iter().rev().nth(1).is_some_and(|it| is_effect(&it.ident.to_string()))),
        _ => false,
    }
}

/// Whether it has one on every path.
fn has_effect(expr: &Expr) -> bool {
    is_effect_itself(expr)
        || match expr {
            Expr::Call(call) => call.args.iter().any(has_effect),
            Expr::MethodCall(call) => {
                has_effect(&call.receiver) || call.args.iter().any(has_effect)
            }
            Expr::Struct(value) => value.fields.iter().any(|field| has_effect(&field.expr)),
            Expr::Return(exit) => exit.expr.as_deref().is_some_and(has_effect),
            Expr::Try(inner) => has_effect(&inner.expr),
            _ => false,
        }
}

fn method_of(operator: &Expr) -> Option<&'static str> {
    Some(match operator {
        Expr::Index(_) => "index",
        Expr::Unary(unary) => match unary.op {
            UnOp::Neg(_) => "neg",
            UnOp::Not(_) => "not",
            _ => "deref",
        },
        Expr::Binary(binary) => match binary.op {
            BinOp::Eq(_) | BinOp::Ne(_) => "eq",
            BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_) => "partial_cmp",
            BinOp::Add(_) => "add",
            BinOp::Sub(_) => "sub",
            BinOp::Mul(_) => "mul",
            BinOp::Div(_) => "div",
            BinOp::Rem(_) => "rem",
            BinOp::AddAssign(_) => "add_assign",
            BinOp::SubAssign(_) => "sub_assign",
            _ => return None,
        },
        _ => return None,
    })
}
