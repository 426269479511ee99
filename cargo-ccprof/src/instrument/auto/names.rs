//! The names that a function may have in a report, as far as syntax tells, for patterns to match.
//! The running program gets the true one from the compiler.

use std::collections::HashMap;

use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{Ident, ItemImpl, ItemTrait, Path, Type, TypeParamBound};

/// What a function is written in.
#[derive(Clone, Default)]
pub struct Scope {
    /// The crate, modules and enclosing functions, joined by `::`.
    path: String,
    /// Inside a trait's method, the same as a report has it: `<app::Ast as Debug>::fmt`.
    reported: Option<String>,
    pub owner: Option<Owner>,
}

/// An `impl` or a `trait`.
#[derive(Clone)]
pub struct Owner {
    pub name: String,
    pub implemented: Option<String>,
}

/// The modules that define a type of each name.
#[derive(Default)]
pub struct TypeHomes(HashMap<String, Vec<String>>);

impl TypeHomes {
    pub fn add(&mut self, name: &Ident, scope: &Scope) {
        self.0
            .entry(name.unraw().to_string())
            .or_default()
            .push(scope.path.clone());
    }
}

impl Owner {
    pub fn of_impl(block: &ItemImpl) -> Self {
        let name = type_name(&block.self_ty);
        let is_parameter = block
            .generics
            .type_params()
            .any(|parameter| parameter.ident == name);
        Self {
            name: if is_parameter { "_".to_owned() } else { name },
            implemented: block.trait_.as_ref().map(|(path, _)| last_segment(path)),
        }
    }

    pub fn of_trait(item: &ItemTrait) -> Self {
        Self {
            name: item.ident.unraw().to_string(),
            implemented: None,
        }
    }
}

fn type_name(ty: &Type) -> String {
    if let Type::TraitObject(object) = ty
        && let Some(TypeParamBound::Trait(bound)) = object.bounds.first()
    {
        return last_segment(&bound.path);
    }
    match ty {
        Type::Path(named) => last_segment(&named.path),
        Type::Reference(reference) => type_name(&reference.elem),
        other => other.to_token_stream().to_string().replace(' ', ""),
    }
}

pub fn last_segment(path: &Path) -> String {
    let last = path.segments.last();
    last.map(|last| last.ident.unraw().to_string())
        .unwrap_or_default()
}

impl Scope {
    pub fn root(crate_name: &str) -> Self {
        Self {
            path: crate_name.to_owned(),
            ..Self::default()
        }
    }

    pub fn enter_module(&mut self, name: &str) {
        for path in self.reported.iter_mut().chain([&mut self.path]) {
            *path += &format!("::{name}");
        }
    }

    pub fn enter_function(&mut self, name: &str) {
        if let Some(owner) = self.owner.take() {
            let (path, name) = (&self.path, &owner.name);
            let reported = owner
                .implemented
                .map(|implemented| format!("<{path}::{name} as {implemented}>"));
            self.enter_module(name);
            self.reported = reported.or(self.reported.take());
        }
        self.enter_module(name);
    }

    pub fn enter_owner(&mut self, owner: Option<Owner>) {
        self.owner = owner.or(self.owner.take());
    }

    /// A method goes by where it is written, and by where its type is.
    pub fn names_of(&self, function: &str, homes: &TypeHomes) -> Vec<String> {
        let Some(Owner { name, implemented }) = &self.owner else {
            return self
                .reported
                .iter()
                .chain([&self.path])
                .map(|path| format!("{path}::{function}"))
                .collect();
        };
        let homes = homes
            .0
            .get(name)
            .filter(|homes| !homes.contains(&self.path));
        let types = homes.into_iter().flatten().chain([&self.path]);
        let types = Vec::from_iter(types.map(|home| format!("{home}::{name}")));
        let mut names = Vec::from_iter(types.iter().map(|ty| format!("{ty}::{function}")));
        if let Some(implemented) = implemented {
            // The standard library's types have no path in a report.
            let types = types.iter().chain([name]);
            names.extend(types.map(|ty| format!("<{ty} as {implemented}>::{function}")));
        }
        names
    }
}
