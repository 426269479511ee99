//! Whether a function can be wrapped, and which transform suits it.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{Attribute, Block, LitStr, Signature};

use crate::syntax::mentions;
use crate::{Facts, Recursion, async_fn, guard, recursion, returned_future};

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

    /// Whether an outer annotation or `--auto` has wrapped it, not knowing its annotation's name.
    pub(crate) fn has_centre(&self) -> bool {
        (self.body.stmts.iter()).any(|statement| guard::has_own_centre(statement.to_token_stream()))
    }

    /// Whether a centre would keep its tail calls from being jumps, even in a cycle.
    pub fn would_lose_tail_calls(&self, facts: &Facts) -> bool {
        self.can_loop(facts)
            && recursion::form(self.attributes, self.signature, self.body, facts).is_none()
    }

    /// Whether a centre would change a `type_name` that the function asks for.
    pub fn would_change_type_names(&self, facts: &Facts) -> bool {
        self.signature.asyncness.is_some() && facts.shows_path(&guard::code(self.body, facts))
    }

    /// For a function that gets no centre, but whose caller has its body twice.
    pub fn force_inlining(self) {
        recursion::force_inlining(self.attributes, self.body);
    }

    fn can_loop(&self, facts: &Facts) -> bool {
        facts.is_optimised
            && self.signature.asyncness.is_none()
            && !self.attributes.iter().any(recursion::is_attribute_macro)
    }

    /// Makes the function, which [can be](Self::can_be_wrapped), a cost centre.
    ///
    /// An ordinary function only gains a statement, so no return type needs a special case:
    ///
    /// ```text
    /// fn f() -> T { BODY }   →   fn f() -> T { let guard = enter(centre!(…)); BODY }
    /// ```
    pub fn wrap(self, name: Option<&LitStr>, recursion: Recursion, facts: &Facts) {
        let may_loop = recursion != Recursion::None && self.can_loop(facts);
        let Self {
            attributes,
            signature,
            body,
        } = self;
        let centre = guard::centre(signature.fn_token.span, body.brace_token.span.close(), name);
        if signature.asyncness.is_some() {
            async_fn::wrap(attributes, signature, body, &centre, facts);
        } else if !returned_future::wrap(signature, body, &centre) {
            match may_loop.then(|| recursion::form(attributes, signature, body, facts)) {
                Some(Some(form)) => {
                    recursion::wrap(form, signature, body, &centre, facts);
                    if recursion == Recursion::Inlined {
                        recursion::force_inlining(attributes, body);
                    }
                }
                _ => guard::prepend(body, guard::enter(&centre)),
            }
        }
    }

    /// The same for an annotation, with statements that record the arguments as the body begins.
    pub(crate) fn wrap_with_sites(self, name: Option<&LitStr>, sites: TokenStream, facts: &Facts) {
        let own_name = self.signature.ident.to_string();
        let recursion = if facts.inlined_functions.contains(&own_name) && sites.is_empty() {
            Recursion::Inlined
        } else if facts.looping_functions.contains(&own_name) {
            Recursion::TailCalls
        } else if mentions(self.body.to_token_stream(), &[&own_name]) {
            // The wrapper does not see a function that a macro makes.
            Recursion::Direct
        } else {
            Recursion::None
        };
        if sites.is_empty() {
            self.wrap(name, recursion, facts);
        } else if self.signature.asyncness.is_some() {
            // The body is about to move into a block, and the arguments with it.
            guard::prepend(self.body, sites);
            self.wrap(name, recursion, facts);
        } else {
            // The transforms go by the shape of the body.
            let function = Function::new(self.attributes, self.signature, self.body);
            function.wrap(name, recursion, facts);
            guard::prepend(self.body, sites);
        }
    }
}

fn is_naked(attribute: &Attribute) -> bool {
    let path = attribute.path();
    (path.is_ident("unsafe") || path.is_ident("cfg_attr"))
        && mentions(attribute.meta.to_token_stream(), &["naked"])
}
