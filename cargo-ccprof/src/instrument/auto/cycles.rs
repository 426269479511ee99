//! Finds the functions that may be in a cycle of tail calls, which the optimiser may make a loop.
//!
//! A call may mean whatever has its name and is within reach, and a cycle may pass through code that is
//! out of sight. A function that is wrongly suspected has its body twice, and so less is inlined.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use ccprof_expand::Recursion;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Reversed};
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use syn::ext::IdentExt;

use super::inlining;
use super::names::Owner;
use super::selection::wildcard_matches;
use super::tails::{Calls, Target, calls_in, is_adaptor};
use super::types::Types;

/// Other crates call these, but hardly as a step in a cycle of tail calls.
const COMMON_TRAITS: &str = "AsMut AsRef Borrow Clone Debug Default Deref DerefMut Deserialize* Display \
    DoubleEndedIterator Drop Error Extend From* Future Hash Index* Into* Iterator Ord PartialEq PartialOrd \
    Read Serialize* TryFrom Write *Access";

/// Any function that is compiled, with an annotation or without.
pub struct Caller {
    pub name: String,
    pub owner: Option<Owner>,
    pub is_public: bool,
    pub calls: Calls,
    /// The names in its bounds, its parameters and its body.
    pub mentions: HashSet<String>,
}

#[derive(Default)]
pub struct Callers {
    pub all: Vec<Caller>,
    /// The names of the crate's own traits.
    pub traits: HashSet<String>,
    pub types: Types,
    /// The calls in each macro, and in each function whose code is in one.
    hidden: Vec<(Target, Vec<Target>)>,
    /// The names that follow `dyn`.
    objects: HashSet<String>,
    /// What may be called through a pointer.
    exposed: HashSet<Target>,
}

impl Callers {
    /// Notes each name that is not called where it stands, and so may be a function's address.
    pub fn note_addresses(&mut self, tokens: TokenStream) {
        self.expose(tokens, false);
    }

    /// Notes the code of a macro, or of a function that cannot be parsed.
    pub fn note_hidden(&mut self, name: Target, code: TokenStream) {
        self.hidden.push((name, calls_in(code)));
    }

    fn expose(&mut self, tokens: TokenStream, is_import: bool) {
        let (tokens, mut is_in_use) = (Vec::from_iter(tokens), is_import);
        let spelling = |at: Option<usize>| match at.and_then(|at| tokens.get(at)) {
            Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Parenthesis => '(',
            Some(TokenTree::Punct(mark)) => mark.as_char(),
            Some(TokenTree::Ident(word)) if word == "fn" || word == "mod" => 'f',
            Some(TokenTree::Ident(word)) if word == "as" => 'a',
            _ => ' ',
        };
        for (at, token) in tokens.iter().enumerate() {
            let (before, after) = (spelling(at.checked_sub(1)), spelling(Some(at + 1)));
            match token {
                // `x.map(f)` only calls `f`, as `tails` knows.
                TokenTree::Group(group) if is_for_adaptor(&tokens[..at], group) => {}
                TokenTree::Group(group) => self.expose(group.stream(), is_in_use),
                TokenTree::Ident(word) if word == "use" => is_in_use = after != '<',
                TokenTree::Ident(word) if word == "dyn" => {
                    let mut path = tokens[at + 1..]
                        .iter()
                        .step_by(3)
                        .zip((at + 2..).step_by(3));
                    let last = path.find(|&(_, next)| spelling(Some(next)) != ':');
                    self.objects.extend(last.map(|(name, _)| name.to_string()));
                }
                TokenTree::Ident(word) => {
                    let is_exposed = match (before, after) {
                        ('f' | '.' | '$', _) | (_, '!' | '(') => false,
                        // An import under another name hides the calls.
                        _ if is_in_use => after == 'a',
                        (_, ':') => spelling(Some(at + 3)) == '<',
                        _ => true,
                    };
                    let name = || word.unraw().to_string();
                    let has_owner = before == ':' && spelling(at.checked_sub(2)) == ':';
                    self.exposed
                        .extend(is_exposed.then(|| Target::Free(name())));
                    self.exposed
                        .extend((is_exposed && has_owner).then(|| Target::Associated(name())));
                }
                TokenTree::Punct(mark) if mark.as_char() == ';' => is_in_use = is_import,
                _ => {}
            }
        }
    }

    /// A verdict for each of `all`.
    pub fn recursion(&self) -> Vec<Recursion> {
        let mut graph = Graph::new(self);
        // A cycle may leave by any call that is not understood, and come back through a pointer or a
        // trait. Or the crate dispatches for another, which comes back by a public function.
        let [unknown, dispatch, exposed, public] = [(); 4].map(|()| graph.edges.add_node(()));
        graph.edges.add_edge(dispatch, unknown, ());
        let is_defined = |target: &&Target| graph.meanings.contains_key(target);
        for target in Vec::from_iter(self.exposed.iter().filter(is_defined)) {
            graph.link(exposed, target);
        }
        for (name, calls) in &self.hidden {
            graph.edges.add_edge(graph.names[name], unknown, ());
            calls
                .iter()
                .for_each(|call| graph.link(graph.names[name], call));
        }
        let recursive = self.types.recursive();
        let (mut verdicts, mut callees) = (vec![Recursion::None; self.all.len()], Vec::new());
        for (index, caller) in self.all.iter().enumerate() {
            let node = NodeIndex::new(index);
            let in_reach = LazyCell::new(|| {
                let own_parts = caller
                    .owner
                    .iter()
                    .flat_map(|it| self.types.parts(&it.name));
                self.types.reached(own_parts.chain(&caller.mentions))
            });
            // A wrapper that passes a call on to its field does not call itself, nor other wrappers.
            let may_mean = |target: &Target, callee: &Caller| {
                let Some(Owner { name, implemented }) = &callee.owner else {
                    return true;
                };
                let is_own =
                    |own: &Owner| own.name == *name || Some(&own.name) == implemented.as_ref();
                matches!(target, Target::Own(_)) && caller.owner.iter().any(is_own)
                    || !self.types.is_defined(name)
                    || implemented.iter().any(|it| self.objects.contains(it))
                    || recursive.contains(name)
                    || in_reach.contains(name)
                    || (implemented.iter())
                        .any(|it| self.traits.contains(it) && in_reach.contains(it))
            };
            // Another crate may have implemented a trait that bounds the caller, and be given all that
            // it needs to call again.
            let is_open = |target: &Target, callee: usize| {
                let owner = self.all.get(callee).and_then(|it| it.owner.as_ref());
                owner.is_some_and(|Owner { name, .. }| {
                    self.traits.contains(name)
                        && (caller.mentions.contains(name)
                            || caller.owner.iter().any(|own| own.name == *name)
                            || matches!(target, Target::OfType(..)) && in_reach.contains(name))
                })
            };
            let meant = |graph: &Graph, target: &Target| {
                let is_meant = |at: &usize| self.all.get(*at).is_none_or(|it| may_mean(target, it));
                Vec::from_iter(graph.callees(target).iter().copied().filter(is_meant))
            };
            let mut all =
                Vec::from_iter(caller.calls.others.iter().flat_map(|it| meant(&graph, it)));
            if all.contains(&index) {
                verdicts[index] = Recursion::Direct;
            }
            for target in &caller.calls.tail {
                let meant = meant(&graph, target);
                let exit = match target {
                    Target::Pointer => Some(dispatch),
                    _ if meant.iter().any(|&it| is_open(target, it)) => Some(dispatch),
                    // Another crate's type may have a method of the same name.
                    Target::Associated(_) => Some(unknown),
                    _ => meant.is_empty().then_some(unknown),
                };
                if meant.contains(&index) {
                    verdicts[index] = Recursion::TailCalls;
                }
                let next = meant.iter().copied().map(NodeIndex::new).chain(exit);
                graph.edges.extend_with_edges(next.map(|to| (node, to)));
                all.extend(meant);
            }
            all.retain(|&callee| callee < self.all.len());
            callees.push(all);
            for target in &caller.calls.of_stored_closures {
                graph.link(exposed, target);
            }
            let implemented = caller.owner.as_ref().and_then(|it| it.implemented.as_ref());
            let is_foreign = implemented.is_some_and(|name| {
                !self.traits.contains(name)
                    && !COMMON_TRAITS
                        .split_whitespace()
                        .any(|it| wildcard_matches(it, name))
            });
            let links = [
                is_foreign.then_some((exposed, node)),
                caller.is_public.then_some((public, node)),
            ];
            graph.edges.extend_with_edges(links.into_iter().flatten());
            // Another crate may have implemented the trait.
            if caller
                .owner
                .iter()
                .any(|it| self.objects.contains(&it.name))
            {
                graph.edges.add_edge(node, dispatch, ());
            }
        }

        let cycles = petgraph::algo::kosaraju_scc(&graph.edges).into_iter();
        let open = [
            graph.between(exposed, unknown),
            graph.between(public, dispatch),
        ]
        .concat();
        let functions = |nodes: Vec<NodeIndex>| {
            let indices = nodes.into_iter().map(NodeIndex::index);
            Vec::from_iter(indices.filter(|&index| index < self.all.len()))
        };
        let cycles = Vec::from_iter(cycles.filter(|it| it.len() > 1).map(functions));
        let in_cycles = cycles.concat();
        for &index in functions(open).iter().chain(&in_cycles) {
            verdicts[index] = Recursion::TailCalls;
        }
        for index in inlining::choose(&self.all, &callees, in_cycles) {
            verdicts[index] = Recursion::Inlined;
        }
        for ring in cycles
            .iter()
            .filter(|it| self.is_accumulating_ring(it, &callees))
        {
            let is_called_from_outside = |member: &usize| {
                (0..callees.len()).any(|it| !ring.contains(&it) && callees[it].contains(member))
            };
            let first = ring
                .iter()
                .copied()
                .max_by_key(|it| (is_called_from_outside(it), *it));
            for &member in ring {
                verdicts[member] = match Some(member) == first {
                    true => Recursion::TailCalls,
                    false => Recursion::Accumulated,
                };
            }
        }
        verdicts
    }

    /// Whether each function calls just the next, and one adds to the result. That walks a list, where
    /// a parser or a walk of a tree would branch.
    fn is_accumulating_ring(&self, cycle: &[usize], callees: &[Vec<usize>]) -> bool {
        let calls_one = |&member: &usize| {
            let within = callees[member].iter().filter(|it| cycle.contains(it));
            let Calls { tail, others, .. } = &self.all[member].calls;
            let sweeps = |call: &Target| ["sum", "product", "fold", "max"].contains(&call.name());
            within.count() == 1 && !tail.iter().chain(others).any(sweeps)
        };
        let is_member = |call: &Target| cycle.iter().any(|&it| self.all[it].name == call.name());
        let adds = |&member: &usize| self.all[member].calls.operands.iter().any(is_member);
        cycle.iter().all(calls_one) && cycle.iter().any(adds)
    }
}

/// Whether `arguments`, which follow `before`, are an adaptor's and hold no more than names.
fn is_for_adaptor(before: &[TokenTree], arguments: &Group) -> bool {
    let is_plain = |token| match token {
        TokenTree::Group(_) => false,
        TokenTree::Punct(mark) => mark.as_char() != '|',
        _ => true,
    };
    matches!(before, [.., TokenTree::Punct(dot), TokenTree::Ident(method)]
        if dot.as_char() == '.' && is_adaptor(&method.to_string()))
        && arguments.stream().into_iter().all(is_plain)
}

impl Caller {
    fn names(&self) -> impl Iterator<Item = Target> {
        let name = || self.name.clone();
        let Some(owner) = &self.owner else {
            return vec![Target::Free(name())].into_iter();
        };
        let by_trait = owner.implemented.iter();
        let owners = by_trait.chain([&owner.name]).cloned();
        let mut names = Vec::from_iter(owners.map(|owner| Target::OfType(owner, name())));
        names.push(Target::Associated(name()));
        names.into_iter()
    }
}

/// The first nodes are the callers. Each name of hidden code has one too.
struct Graph {
    edges: DiGraph<(), ()>,
    names: HashMap<Target, NodeIndex>,
    /// The indices of the nodes that go by each name.
    meanings: HashMap<Target, Vec<usize>>,
}

impl Graph {
    fn new(callers: &Callers) -> Self {
        let (mut edges, mut names) = (DiGraph::new(), HashMap::new());
        let mut meanings = HashMap::<_, Vec<_>>::new();
        for caller in &callers.all {
            let index = edges.add_node(()).index();
            (caller.names()).for_each(|name| meanings.entry(name).or_default().push(index));
        }
        for (name, _) in &callers.hidden {
            names.entry(name.clone()).or_insert_with(|| {
                let node = edges.add_node(());
                meanings.entry(name.clone()).or_default().push(node.index());
                node
            });
        }
        Self {
            edges,
            names,
            meanings,
        }
    }

    fn callees(&self, target: &Target) -> &[usize] {
        // The owner may be an alias or a parameter, and a macro's `fn $name` may have any name.
        let by_name = || Target::Associated(target.name().to_owned());
        let others = match target {
            Target::OfType(..) => vec![by_name()],
            Target::Own(_) => vec![by_name(), Target::Associated("$".into())],
            Target::Free(_) => vec![Target::Free("$".into())],
            _ => Vec::new(),
        };
        let mut names = [target].into_iter().chain(&others);
        names
            .find_map(|name| self.meanings.get(name))
            .map_or(&[], |it| it)
    }

    fn link(&mut self, from: NodeIndex, target: &Target) {
        for callee in self.callees(target).to_vec() {
            self.edges.add_edge(from, NodeIndex::new(callee), ());
        }
    }

    fn between(&self, start: NodeIndex, end: NodeIndex) -> Vec<NodeIndex> {
        let (mut down, mut up) = (Dfs::new(&self.edges, start), Dfs::new(&self.edges, end));
        while down.next(&self.edges).is_some() {}
        let above = std::iter::from_fn(|| up.next(Reversed(&self.edges)));
        above.filter(|node| down.discovered[node.index()]).collect()
    }
}
