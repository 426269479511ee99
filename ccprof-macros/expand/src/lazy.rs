//! Charges the initialisers of lazy statics to `MAIN;CAF`, whoever asks first.
//!
//! ```text
//! LazyLock::new(|| VALUE)    →   LazyLock::new(|| { let guard = enter_caf(); VALUE })
//! LazyLock::new(make)        →   LazyLock::new(|| { let guard = enter_caf(); make() })
//! CELL.get_or_init(make)     →   CELL.get_or_init(caf(make))
//! static ref X: T = VALUE;   →   static ref X: T = { let guard = enter_caf(); VALUE };
//! ```
//!
//! The guard goes inside a closure, which so keeps its inferred signature and still coerces to `fn()`.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::parse::{ParseStream, Parser};
use syn::visit_mut::{self, VisitMut};
use syn::{
    Attribute, Expr, ExprCall, ExprClosure, ExprMethodCall, Ident, Item, ItemStatic, LitStr, Macro,
    Result, Token, Type, Visibility,
};

use crate::guard;
use crate::syntax::{ends_in, is_one_of, sole_argument, surround};

/// Rewrites a lazy `static` or a `lazy_static!`.
pub fn charge_item(item: &mut Item, name: Option<&LitStr>) {
    match item {
        Item::Static(item) => charge_static(item, name),
        Item::Macro(item) => charge_lazy_static(&mut item.mac, name),
        _ => {}
    }
}

fn charge_static(item: &mut ItemStatic, name: Option<&LitStr>) {
    let guards = guards(item.static_token.span, item.semi_token.span, name);
    LazyValues { guards }.visit_expr_mut(&mut item.expr);
}

/// Finds them at any depth, as in a field of a static or inside its `Mutex`.
struct LazyValues {
    guards: TokenStream,
}

impl VisitMut for LazyValues {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let guards = &self.guards;
        match sole_argument(expr, &["LazyLock", "Lazy"], "new") {
            Some(Expr::Closure(closure)) if is_initialiser(closure) => {
                guard::prepend_to_closure(closure, guards.clone())
            }
            Some(make @ Expr::Path(_)) => surround(make, |make| quote!(|| { #guards #make() })),
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    /// What a closure makes when it runs is not part of the static.
    fn visit_expr_closure_mut(&mut self, _: &mut ExprClosure) {}

    fn visit_item_mut(&mut self, _: &mut Item) {}
}

const INITIALISING: &[&str] = &["get_or_init", "get_or_try_init"];

/// Rewrites `CELL.get_or_init(…)`. Only its capitals tell that the cell is a static, or part of one.
pub fn charge_get_or_init(call: &mut ExprMethodCall) {
    if is_one_of(&call.method, INITIALISING) && call.args.len() == 1 && names_static(&call.receiver)
    {
        charge_initialiser(&mut call.args[0]);
    }
}

/// Rewrites `OnceLock::get_or_init(&CELL, …)`.
pub fn charge_get_or_init_by_path(call: &mut ExprCall) {
    let is_initialising =
        matches!(&*call.func, Expr::Path(callee) if ends_in(&callee.path, INITIALISING));
    if is_initialising && call.args.len() == 2 && names_static(&call.args[0]) {
        charge_initialiser(&mut call.args[1]);
    }
}

fn charge_initialiser(initialiser: &mut Expr) {
    match initialiser {
        Expr::Closure(closure) if is_initialiser(closure) => {
            guard::prepend_to_closure(closure, enter_caf())
        }
        Expr::Path(_) | Expr::Field(_) => {
            surround(initialiser, |make| quote!(::__ccprof::caf(#make)))
        }
        _ => {}
    }
}

/// Rewrites each `static ref` in `call`, if it is a `lazy_static!`.
pub fn charge_lazy_static(call: &mut Macro, name: Option<&LitStr>) {
    if !ends_in(&call.path, &["lazy_static"]) {
        return;
    }
    let rewrite = |input: ParseStream| {
        let mut statics = TokenStream::new();
        while !input.is_empty() {
            statics.extend(charge_static_ref(input, name)?);
        }
        Ok(statics)
    };
    if let Ok(tokens) = rewrite.parse2(call.tokens.clone()) {
        call.tokens = tokens;
    }
}

fn charge_static_ref(input: ParseStream, name: Option<&LitStr>) -> Result<TokenStream> {
    let attributes = input.call(Attribute::parse_outer)?;
    let visibility: Visibility = input.parse()?;
    let keyword: Token![static] = input.parse()?;
    let reference: Token![ref] = input.parse()?;
    let ident: Ident = input.parse()?;
    let colon: Token![:] = input.parse()?;
    let ty: Type = input.parse()?;
    let equals: Token![=] = input.parse()?;
    let mut value: Expr = input.parse()?;
    let end: Token![;] = input.parse()?;
    let guards = guards(keyword.span, end.span, name);
    guard::prepend_to_expr(&mut value, guards, equals.span);
    Ok(
        quote!(#(#attributes)* #visibility #keyword #reference #ident #colon #ty #equals #value #end),
    )
}

fn guards(first: Span, last: Span, name: Option<&LitStr>) -> TokenStream {
    let mut guards = enter_caf();
    if name.is_some() {
        guards.extend(guard::enter(&guard::centre(first, last, name)));
    }
    guards
}

fn enter_caf() -> TokenStream {
    guard::hold(quote!(::__ccprof::enter_caf()))
}

fn is_initialiser(closure: &ExprClosure) -> bool {
    closure.inputs.is_empty() && closure.asyncness.is_none()
}

fn names_static(expr: &Expr) -> bool {
    match expr {
        Expr::Field(field) => names_static(&field.base),
        Expr::Index(index) => names_static(&index.expr),
        Expr::Reference(reference) => names_static(&reference.expr),
        Expr::Path(expr) => expr.path.segments.last().is_some_and(|segment| {
            let name = segment.ident.to_string();
            name.contains(char::is_uppercase) && !name.contains(char::is_lowercase)
        }),
        _ => false,
    }
}
