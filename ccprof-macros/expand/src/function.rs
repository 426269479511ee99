//! Whether a function can be wrapped, and which transform suits it.

use proc_macro2::TokenStream;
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

    /// Whether the wrapped function would compile.
    pub fn can_be_wrapped(&self) -> bool {
        self.signature.constness.is_none() && !self.attributes.iter().any(is_naked)
    }

    /// Makes the function, which [can be](Self::can_be_wrapped), a cost centre.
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
