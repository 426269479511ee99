//! What the default rule knows of a function: a guess, from its text, at the work of one call.
//!
//! The unit of work is an expression. Each counts as often as it is likely to run: less in a
//! branch, more in a loop, and not at all on the way to an error.

use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprMethodCall, Item, Macro, Meta, ReturnType, Signature, Token, Type};

use super::names::last_segment;

/// The rounds of a loop over data, and of one that looks for something or advances a cursor.
const LONG_LOOP: f64 = 40.0;
const SHORT_LOOP: f64 = 4.0;
const ITERATOR_STEP: f64 = 3.0;
const ALLOCATION: f64 = 50.0;
const SLOW_CALL: f64 = 1000.0;

/// Each list is of names, parted by spaces. Syntax cannot tell whose methods they are.
const ALLOCATING: &str = "vec format collect to_string to_owned to_vec with_capacity repeat join concat \
    replace to_lowercase to_uppercase into_owned read_to_string read_to_end boxed";
const ALLOCATING_TYPES: &str =
    "Box Rc Arc String Vec PathBuf CString HashMap HashSet BTreeMap BTreeSet VecDeque";
const GROWING: &str = "push push_str push_back push_front insert extend extend_from_slice append reserve \
    resize entry write_all write_str write writeln clone cloned";
const SWEEPING: &str = "for_each try_for_each fold try_fold reduce sum product collect retain dedup \
    min_by max_by min_by_key max_by_key";
const SEARCHING: &str = "count any all find find_map position";
const SLOW: &str = "print println eprint eprintln sleep spawn recv wait flush read_line read_exact read_dir open \
    sort sort_by sort_by_key sort_unstable sort_unstable_by sort_unstable_by_key block_on";
const FAILING: &str = "Err map_err ok_or ok_or_else expect context with_context bail panic unreachable todo \
    unimplemented assert assert_eq assert_ne debug_assert debug_assert_eq debug_assert_ne trace debug";

fn is_in(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == name)
}

#[derive(Default)]
pub struct Shape {
    /// Its expressions, each counted once.
    pub size: usize,
    /// Without that of the crate's functions that it calls.
    pub work: f64,
    pub calls: Vec<Call>,
    pub allocates: bool,
    /// Whether it adds to a collection, or copies one, which may allocate.
    pub grows: bool,
    pub is_inline: bool,
    pub is_method: bool,
    pub is_async: bool,
}

pub struct Call {
    pub name: String,
    pub callee: Callee,
    /// In one call of the caller.
    pub times: f64,
    /// Whether it is in a loop or a closure.
    pub is_repeated: bool,
}

#[derive(PartialEq)]
pub enum Callee {
    Free,
    /// `self.f()` or `Self::f()`.
    Own,
    /// `Type::f()`.
    OfType(String),
    Method,
}

impl Shape {
    pub fn of(attributes: &[Meta], signature: &Signature, body: &mut Block) -> Self {
        let is_inline = |meta: &Meta| {
            let is_never = meta
                .require_list()
                .is_ok_and(|list| list.tokens.to_string() == "never");
            meta.path().is_ident("inline") && !is_never
        };
        let shape = Self {
            is_inline: attributes.iter().any(is_inline),
            is_method: signature.receiver().is_some(),
            is_async: signature.asyncness.is_some(),
            ..Self::default()
        };
        let mut reading = Reading {
            shape,
            times: 1.0,
            is_repeated: false,
        };
        reading.visit_block_mut(body);
        let mut shape = reading.shape;
        // What is new in `s.into()` or `a + b` shows only in the type.
        if let ReturnType::Type(_, output) = &signature.output
            && let Type::Path(output) = &**output
        {
            shape.allocates |= !shape.is_method
                && !shape.is_inline
                && is_in(ALLOCATING_TYPES, &last_segment(&output.path));
        }
        shape
    }
}

/// Whether a call that might do little goes over much: `lines().count()`, `iter().max()`, `(2..n).all(…)`.
fn sweeps(call: &ExprMethodCall) -> bool {
    let chain = std::iter::successors(Some(&*call.receiver), |link| match link {
        Expr::MethodCall(call) => Some(&*call.receiver),
        Expr::Paren(inner) => Some(&*inner.expr),
        _ => None,
    });
    let (mut stops_early, mut is_of_range, mut links) = (false, false, 0);
    for link in chain {
        stops_early |= matches!(link, Expr::MethodCall(call) if call.method == "take_while");
        is_of_range |= matches!(link, Expr::Range(_));
        links += 1;
    }
    let name = call.method.to_string();
    let is_total = call.args.is_empty() && links > 1 && is_in("count max min", &name);
    is_total && !stops_early || is_of_range && is_in(SEARCHING, &name)
}

struct Reading {
    shape: Shape,
    /// How often the code at hand is likely to run.
    times: f64,
    is_repeated: bool,
}

impl Reading {
    fn scaled(&mut self, factor: f64, read: impl FnOnce(&mut Self)) {
        let outer = (self.times, self.is_repeated);
        self.times *= factor;
        self.is_repeated |= factor > 1.0;
        read(self);
        (self.times, self.is_repeated) = outer;
    }

    /// `callee` is `None` for a macro.
    fn call<'e>(
        &mut self,
        name: String,
        callee: Option<Callee>,
        sweeps: bool,
        arguments: impl IntoIterator<Item = &'e mut Expr>,
    ) {
        if is_in(FAILING, &name) {
            return;
        }
        let allocates = match &callee {
            Some(Callee::OfType(owner)) if is_in(ALLOCATING_TYPES, owner) => {
                matches!(&*name, "from" | "from_iter" | "pin" | "with_capacity")
                    || name == "new" && is_in("Box Rc Arc CString", owner)
            }
            _ => is_in(ALLOCATING, &name),
        };
        let (rounds, work) = match &name {
            name if sweeps || is_in(SWEEPING, name) => (LONG_LOOP, LONG_LOOP * ITERATOR_STEP),
            name if is_in(SEARCHING, name) => (SHORT_LOOP, SHORT_LOOP * ITERATOR_STEP),
            name if is_in(SLOW, name) => (1.0, SLOW_CALL),
            _ => (1.0, if allocates { ALLOCATION } else { 0.0 }),
        };
        self.shape.allocates |= allocates;
        self.shape.grows |= is_in(GROWING, &name);
        self.shape.work += self.times * work;
        self.scaled(rounds, |reading| {
            arguments
                .into_iter()
                .for_each(|argument| reading.visit_expr_mut(argument))
        });
        self.shape.calls.extend(callee.map(|callee| Call {
            name,
            callee,
            times: self.times,
            is_repeated: self.is_repeated,
        }));
    }
}

impl VisitMut for Reading {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.shape.size += 1;
        self.shape.work += self.times;
        match expr {
            Expr::Loop(_) | Expr::While(_) => {
                let rounds = if self.shape.is_method {
                    SHORT_LOOP
                } else {
                    LONG_LOOP
                };
                self.scaled(rounds, |reading| visit_mut::visit_expr_mut(reading, expr));
            }
            Expr::Closure(closure) => {
                let outer = std::mem::replace(&mut self.is_repeated, true);
                self.visit_expr_mut(&mut closure.body);
                self.is_repeated = outer;
            }
            Expr::ForLoop(each) => {
                self.visit_expr_mut(&mut each.expr);
                self.scaled(LONG_LOOP, |reading| reading.visit_block_mut(&mut each.body));
            }
            Expr::If(choice) => {
                self.visit_expr_mut(&mut choice.cond);
                self.scaled(0.5, |reading| {
                    reading.visit_block_mut(&mut choice.then_branch);
                    choice
                        .else_branch
                        .iter_mut()
                        .for_each(|(_, branch)| reading.visit_expr_mut(branch));
                });
            }
            Expr::Match(choice) => {
                self.visit_expr_mut(&mut choice.expr);
                let share = 1.0 / choice.arms.len() as f64;
                self.scaled(share, |reading| {
                    choice
                        .arms
                        .iter_mut()
                        .for_each(|arm| reading.visit_expr_mut(&mut arm.body))
                });
            }
            Expr::MethodCall(call) => {
                self.visit_expr_mut(&mut call.receiver);
                let is_own = matches!(&*call.receiver, Expr::Path(it) if it.path.is_ident("self"));
                let callee = if is_own { Callee::Own } else { Callee::Method };
                self.call(
                    call.method.to_string(),
                    Some(callee),
                    sweeps(call),
                    &mut call.args,
                );
            }
            Expr::Call(syn::ExprCall { func, args, .. }) => {
                let Expr::Path(named) = &**func else {
                    return visit_mut::visit_expr_mut(self, expr);
                };
                let owner = named
                    .path
                    .segments
                    .iter()
                    .rev()
                    .nth(1)
                    .map(|it| it.ident.to_string());
                let callee = match owner.filter(|owner| owner.starts_with(char::is_uppercase)) {
                    Some(owner) if owner == "Self" => Callee::Own,
                    Some(owner) => Callee::OfType(owner),
                    None => Callee::Free,
                };
                self.call(last_segment(&named.path), Some(callee), false, args);
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        let arguments = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
        self.call(
            last_segment(&call.path),
            None,
            false,
            &mut arguments.unwrap_or_default(),
        );
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}
