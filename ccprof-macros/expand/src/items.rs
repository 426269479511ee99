//! Walks an annotated item and picks what to wrap.
//!
//! A nested item with an annotation of its own is left for that annotation to expand. The exception
//! is a bare `#[cost_centre]` inside a `mod`, where the name may not be in scope: the walker removes
//! it and does its work.

use syn::visit_mut::{self, VisitMut};
use syn::{
    Attribute, ExprCall, ExprMethodCall, ImplItemFn, Item, ItemImpl, ItemMod, Macro, TraitItemFn,
};

use crate::annotation::{self, Annotation, Wishes};
use crate::syntax::{attributes, ends_in};
use crate::{Facts, Function, lazy, values};

/// What the annotations round the current node ask for.
#[derive(Clone, Copy, PartialEq)]
enum Coverage {
    Nothing,
    /// In an annotated function.
    LazyStatics,
    /// In an annotated `impl`, `trait` or `mod`.
    Everything,
}

/// What an item's own annotation asks for.
enum Claim {
    Asked(Wishes),
    Skipped,
    /// It has none, so the coverage decides.
    Inherited,
}

pub struct Walker<'a> {
    facts: &'a Facts,
    coverage: Coverage,
    /// False for a source rewriter, which leaves annotations to the macro.
    expands_annotations: bool,
    in_module: bool,
}

impl<'a> Walker<'a> {
    pub fn for_annotation(facts: &'a Facts) -> Self {
        Self {
            facts,
            coverage: Coverage::Nothing,
            expands_annotations: true,
            in_module: false,
        }
    }

    /// Walks `item`, which has the annotation `own`, if any.
    pub fn item(&mut self, item: &mut Item, own: Option<Annotation>) {
        let Some(own) = self.claim(attributes(item), own) else {
            return;
        };
        let coverage = match item {
            Item::Impl(block) if is_global_allocator(block) => Coverage::Nothing,
            Item::Impl(_) | Item::Trait(_) | Item::Mod(_) => {
                self.coverage_inside(&own, Coverage::Everything)
            }
            _ => self.coverage_inside(&own, Coverage::LazyStatics),
        };
        // `other_item` rewrites a `lazy_static!`, with its chosen name; a visit would do so twice.
        if !matches!(item, Item::Macro(_)) {
            self.covering(coverage, |walker| visit_mut::visit_item_mut(walker, item));
        }
        match item {
            Item::Fn(f) => self.function(Function::new(&f.attrs, &mut f.sig, &mut f.block), own),
            _ => self.other_item(item, own),
        }
    }

    /// Walks `method`, which has the annotation `own`, if any.
    pub fn method(&mut self, method: &mut ImplItemFn, own: Option<Annotation>) {
        let Some(own) = self.claim(Some(&mut method.attrs), own) else {
            return;
        };
        self.function_and_body(
            Function::new(&method.attrs, &mut method.sig, &mut method.block),
            own,
        );
    }

    /// Settles which annotation applies to an item. `None` leaves the item to one that is still on it.
    fn claim(
        &mut self,
        attributes: Option<&mut Vec<Attribute>>,
        mut own: Option<Annotation>,
    ) -> Option<Claim> {
        if let Some(attributes) = attributes {
            while self.in_module
                && let Some(bare) = annotation::take_bare(attributes)
            {
                own = Some(bare);
            }
            if attributes
                .iter()
                .any(|it| annotation::is_annotation(it, self.facts))
            {
                return None;
            }
        }
        Some(match own {
            Some(Annotation::Wrap(wishes)) => Claim::Asked(wishes),
            Some(Annotation::Skip) => Claim::Skipped,
            None => Claim::Inherited,
        })
    }

    fn coverage_inside(&self, own: &Claim, when_asked: Coverage) -> Coverage {
        match own {
            Claim::Skipped => Coverage::Nothing,
            Claim::Asked(_) if self.coverage != Coverage::Everything => when_asked,
            _ => self.coverage,
        }
    }

    fn covering(&mut self, coverage: Coverage, walk: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.coverage, coverage);
        walk(self);
        self.coverage = outer;
    }

    fn function_and_body(&mut self, function: Function, own: Claim) {
        let coverage = self.coverage_inside(&own, Coverage::LazyStatics);
        self.covering(coverage, |walker| walker.visit_block_mut(function.body));
        self.function(function, own);
    }

    fn function(&mut self, function: Function, own: Claim) {
        let wishes = match own {
            _ if !function.can_be_wrapped() || function.has_centre() => return,
            Claim::Asked(wishes) => wishes,
            Claim::Inherited if self.coverage == Coverage::Everything => Wishes::default(),
            _ => return,
        };
        let sites = values::sites(function.signature, &wishes);
        function.wrap_with_sites(wishes.name.as_ref(), sites, self.facts);
    }

    fn other_item(&mut self, item: &mut Item, own: Claim) {
        match own {
            Claim::Asked(wishes) => lazy::charge_item(item, wishes.name.as_ref()),
            Claim::Inherited if self.rewrites_lazy_statics() => lazy::charge_item(item, None),
            _ => {}
        }
    }

    fn rewrites_lazy_statics(&self) -> bool {
        self.coverage != Coverage::Nothing
    }
}

impl VisitMut for Walker<'_> {
    fn visit_item_mut(&mut self, item: &mut Item) {
        self.item(item, None);
    }

    fn visit_impl_item_fn_mut(&mut self, method: &mut ImplItemFn) {
        self.method(method, None);
    }

    fn visit_trait_item_fn_mut(&mut self, method: &mut TraitItemFn) {
        let own = self.claim(Some(&mut method.attrs), None);
        if let Some((own, body)) = own.zip(method.default.as_mut()) {
            self.function_and_body(Function::new(&method.attrs, &mut method.sig, body), own);
        }
    }

    fn visit_item_mod_mut(&mut self, module: &mut ItemMod) {
        let outer = std::mem::replace(&mut self.in_module, self.expands_annotations);
        visit_mut::visit_item_mod_mut(self, module);
        self.in_module = outer;
    }

    fn visit_expr_method_call_mut(&mut self, call: &mut ExprMethodCall) {
        visit_mut::visit_expr_method_call_mut(self, call);
        if self.rewrites_lazy_statics() {
            lazy::charge_get_or_init(call);
        }
    }

    fn visit_expr_call_mut(&mut self, call: &mut ExprCall) {
        visit_mut::visit_expr_call_mut(self, call);
        if self.rewrites_lazy_statics() {
            lazy::charge_get_or_init_by_path(call);
        }
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        if self.rewrites_lazy_statics() {
            lazy::charge_lazy_static(call, None);
        }
    }
}

/// Charges the lazy statics in an item to `MAIN;CAF`, but for those under an annotation.
pub fn charge_lazy_statics(item: &mut Item, facts: &Facts) {
    let mut walker = Walker {
        facts,
        coverage: Coverage::LazyStatics,
        expands_annotations: false,
        in_module: false,
    };
    walker.item(item, None);
}

/// An allocator runs inside the recorder's own hook, where no centre may be entered.
pub fn is_global_allocator(block: &ItemImpl) -> bool {
    let implemented = block.trait_.as_ref();
    implemented.is_some_and(|(path, _)| ends_in(path, &["GlobalAlloc"]))
}
