//! Whether a function can be wrapped, and which transform suits it.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Attribute, Block, LitStr, Signature};

use crate::syntax::mentions;
use crate::{async_fn, guard, recursion, returned_future};

/// A free function, a method or a trait's default method.
pub struct Function<'a> {
    attributes: &'a [Attribute],
    pub(crate) signature: &'a mut Signature,
    pub(crate) body: &'a mut Block,
}

/// Why a function cannot be a cost centre.
pub struct Obstacle {
    /// The keyword or attribute that is in the way.
    pub span: Span,
    /// The cause and the remedy, for the user.
    pub reason: &'static str,
}

impl<'a> Function<'a> {
    /// Borrows the parts that all kinds of function have.
    pub fn new(
        attributes: &'a [Attribute],
        signature: &'a mut Signature,
        body: &'a mut Block,
    ) -> Self {
        Self {
            attributes,
            signature,
            body,
        }
    }

    /// What would stop the wrapped function from compiling, if anything.
    pub fn obstacle(&self) -> Option<Obstacle> {
        if let Some(keyword) = &self.signature.constness {
            return Some(Obstacle {
                span: keyword.span,
                reason: "a `const fn` cannot be a cost centre; put `scc!` round its calls instead",
            });
        }
        let naked = self.attributes.iter().find(|a| is_naked(a))?;
        Some(Obstacle {
            span: naked.bracket_token.span.join(),
            reason: "a naked function cannot be a cost centre; put `scc!` round its calls instead",
        })
    }

    /// Makes the function, which has no [obstacle](Self::obstacle), a cost centre.
    ///
    /// An ordinary function only gains a statement, so no return type needs a special case:
    ///
    /// ```text
    /// fn f() -> T { BODY }   →   fn f() -> T { let guard = enter(centre!(…)); BODY }
    /// ```
    pub fn wrap(self, name: Option<&LitStr>) {
        let Self {
            attributes,
            signature,
            body,
        } = self;
        let centre = guard::centre(signature.fn_token.span, body.brace_token.span.close(), name);
        if signature.asyncness.is_some() {
            async_fn::wrap(attributes, signature, body, &centre);
        } else if !returned_future::wrap(signature, body, &centre) {
            if !mentions(body.to_token_stream(), &[&signature.ident.to_string()]) {
                return guard::prepend(body, guard::enter(&centre));
            }
            recursion::free_tail_calls(signature, body);
            guard::prepend(
                body,
                guard::hold(quote!(::__ccprof::enter_recursive(#centre))),
            );
        }
    }

    /// The same, with statements that record its arguments as its body begins.
    pub(crate) fn wrap_with_sites(self, name: Option<&LitStr>, sites: TokenStream) {
        if sites.is_empty() {
            self.wrap(name);
        } else if self.signature.asyncness.is_some() {
            // The body is about to move into a block, and the arguments with it.
            guard::prepend(self.body, sites);
            self.wrap(name);
        } else {
            // The transforms go by the shape of the body.
            Function::new(self.attributes, self.signature, self.body).wrap(name);
            guard::prepend(self.body, sites);
        }
    }
}

fn is_naked(attribute: &Attribute) -> bool {
    let path = attribute.path();
    (path.is_ident("unsafe") || path.is_ident("cfg_attr"))
        && mentions(attribute.meta.to_token_stream(), &["naked"])
}
