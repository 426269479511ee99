//! Which of a crate's types some code can have values of, going by the names that it mentions.

use std::collections::{HashMap, HashSet};

use proc_macro2::{TokenStream, TokenTree};
use syn::ext::IdentExt;

#[derive(Default)]
pub struct Types {
    /// Structs and enums.
    defined: HashSet<String>,
    /// The names in a type's definition and its `impl`s' bounds, a static's type or a function's result.
    leads_to: HashMap<String, HashSet<String>>,
}

impl Types {
    pub fn define(&mut self, name: String, definition: TokenStream) {
        self.relate(name.clone(), Some(&name), definition);
        self.defined.insert(name);
    }

    /// `owner` is what `Self` means in `ty`.
    pub fn relate(&mut self, name: String, owner: Option<&str>, ty: TokenStream) {
        let names = self.leads_to.entry(name).or_default();
        names.extend(names_in(ty, owner));
    }

    pub fn is_defined(&self, name: &str) -> bool {
        self.defined.contains(name)
    }

    /// `names`, and all that they lead to.
    pub fn reached<'a>(&'a self, names: impl Iterator<Item = &'a String>) -> HashSet<&'a String> {
        let (mut pending, mut reached) = (Vec::from_iter(names), HashSet::new());
        while let Some(name) = pending.pop() {
            if reached.insert(name) {
                pending.extend(self.parts(name));
            }
        }
        reached
    }

    pub fn parts(&self, name: &str) -> impl Iterator<Item = &String> + use<'_> {
        self.leads_to.get(name).into_iter().flatten()
    }

    /// The types that can hold themselves.
    pub fn recursive(&self) -> HashSet<&String> {
        let holds_itself = |name: &&String| self.reached(self.parts(name)).contains(name);
        self.defined.iter().filter(holds_itself).collect()
    }
}

/// The names of types, statics and called functions.
pub fn names_in(tokens: TokenStream, owner: Option<&str>) -> HashSet<String> {
    let (mut tokens, mut names) = (tokens.into_iter().peekable(), HashSet::new());
    while let Some(token) = tokens.next() {
        match token {
            TokenTree::Group(group) => names.extend(names_in(group.stream(), owner)),
            TokenTree::Ident(word) if word == "Self" => names.extend(owner.map(str::to_owned)),
            TokenTree::Ident(word) => {
                let name = word.unraw().to_string();
                let is_called = matches!(tokens.peek(), Some(TokenTree::Group(_)));
                names.extend((is_called || name.starts_with(char::is_uppercase)).then_some(name));
            }
            _ => {}
        }
    }
    names
}
