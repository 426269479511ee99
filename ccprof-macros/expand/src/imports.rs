//! Keeps `unused_imports` quiet in a module that annotations were removed from.

use syn::visit_mut::VisitMut;
use syn::{ItemMod, ItemUse, UseTree, parse_quote};

use crate::annotation::SPELLINGS;
use crate::syntax::is_one_of;

/// Allows the imports that a removed annotation may have been the only user of.
pub fn excuse(module: &mut ItemMod) {
    Excuse.visit_item_mod_mut(module);
}

struct Excuse;

impl VisitMut for Excuse {
    fn visit_item_use_mut(&mut self, import: &mut ItemUse) {
        if may_import_annotation(&import.tree) {
            import.attrs.push(parse_quote!(#[allow(unused_imports)]));
        }
    }
}

fn may_import_annotation(tree: &UseTree) -> bool {
    match tree {
        UseTree::Path(path) => may_import_annotation(&path.tree),
        UseTree::Group(group) => group.items.iter().any(may_import_annotation),
        UseTree::Name(name) => is_one_of(&name.ident, SPELLINGS),
        UseTree::Rename(rename) => is_one_of(&rename.rename, SPELLINGS),
        UseTree::Glob(_) => true,
    }
}
