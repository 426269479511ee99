use std::collections::BTreeSet;
use std::path::Path;

use ccprof_expand::Recursion;
use quote::ToTokens;

use super::layout::Leaves;
use super::{Conditions, Level, Request, Selection, parse};

/// Gives `read` the request for a crate of one file.
fn with_crate<T>(source: &str, read: impl FnOnce(&Request) -> T) -> T {
    read(&Request {
        crate_name: "app",
        folder: Path::new(""),
        root: Path::new("lib.rs"),
        shown_folder: Path::new(""),
        selection: &Selection {
            folder: None,
            level: Level::All,
            patterns: Vec::new(),
        },
        conditions: &Conditions::default(),
        is_optimised: true,
        hidden: &[],
        edited: &[("lib.rs".into(), source.to_owned())].into(),
        rejected: &BTreeSet::new(),
        included: &BTreeSet::new(),
    })
}

fn rewritten(source: &str) -> String {
    with_crate(source, |request| {
        request.rewritten().sources.pop_first().unwrap().1
    })
}

const AWKWARD: &str = "/** a\n b */ fn f<'a>(x: &'a ((u8,),)) -> u8 { //! inner\r\n\tlet async = r#\"x\r\ny\"#; \
    x.0.0 - -1 } /* é */ struct S; // end";

#[test]
fn printing_an_unedited_file_changes_no_byte() {
    let sources = ccprof_recorder::sources::FILES
        .iter()
        .map(|(_, text)| *text);
    for source in sources.chain([AWKWARD]) {
        let printed = Leaves::of(parse::file(source).unwrap().into_token_stream()).print(source);
        assert_eq!(printed, source);
    }
}

#[test]
fn a_rewritten_file_keeps_each_line_that_gains_nothing() {
    let source = "// a\nfn f(n: u8) { // b\n\tm!(1 /* c */ +  2); // d\n  f(n);\n}\n// e\n";
    let text = rewritten(source);
    let lines = Vec::from_iter(text.lines());
    assert!(
        lines[0].ends_with("// a") && lines[1].ends_with(" // b"),
        "{text}"
    );
    assert!(lines[1].contains("__ccprof"), "{text}");
    assert_eq!([lines[2], lines[5]], ["\tm!(1 /* c */ +  2); // d", "// e"]);
}

#[test]
fn the_recursion_limit_in_force_is_raised() {
    for (attribute, limits) in [
        ("", vec!["512"]),
        (
            "#![cfg_attr(all(), no_std, recursion_limit = \"1000\")]",
            vec!["4000"],
        ),
        (
            "#![cfg_attr(false, recursion_limit = \"10\")]",
            vec!["512", "40"],
        ),
    ] {
        let text = rewritten(attribute);
        assert_eq!(Vec::from_iter(text.split('"').skip(1).step_by(2)), limits);
    }
}

#[test]
fn a_ring_that_adds_keeps_one_centre_and_a_walk_of_a_tree_keeps_all() {
    for (inner, centres) in [("a()", 1), ("c.iter().map(a).sum()", 2), ("a() + a()", 2)] {
        let text = rewritten(&format!("fn a() {{ 1 + b() }}\nfn b() {{ {inner} }}"));
        assert_eq!(text.matches("centre !").count(), centres, "{text}");
    }
}

#[test]
fn cycles_of_tail_calls_are_suspected_and_other_recursion_is_not() {
    for (source, expected) in [
        (
            "fn a() { Ok(m::b()?) } fn b() { x.map_or(0, |_| 1 + a()) }",
            "a b",
        ),
        (
            "impl T { fn a(&self) { let r = U::b(); r } } impl U { fn b() { t.a(); } }",
            "a b",
        ),
        (
            "const T: [fn(); 1] = [a]; fn a() { b() } fn b() { T[0]() } fn c() { b() }",
            "a b",
        ),
        (
            "fn new() { v.push(Box::new(|m| a(m))) } fn a(m: M) { (m.next)(m) }",
            "a",
        ),
        (
            "impl lib::State for S { fn a(&self, m: M) { m.advance() } }",
            "a",
        ),
        ("pub fn a(f: fn()) { f() } pub fn b() { c.len() }", "a"),
        (
            "pub trait S { fn s(&self); } pub fn a(x: &dyn self::S) { x.s() }",
            "s a",
        ),
        (
            "pub trait S { fn s(&self) {} } pub fn a(x: impl S) { x.s() }",
            "a",
        ),
        (
            "trait S { fn s(&self); } struct C; fn a<T>(x: T) where T: S { x.s() } impl S for C { fn s(&self) { a(self) } }",
            "a s",
        ),
        (
            "pub trait S { fn s(m: M<Self>); } pub struct M<T>(T); impl<T: S> M<T> { pub fn a(self) { T::s(self) } pub fn b(self) { self.0.s() } }",
            "a",
        ),
        (
            "struct L(Option<Box<L>>); impl L { fn a(&self) { self.0.map(|n| n.a()) } }",
            "a",
        ),
        (
            "struct N(u8); struct G(Vec<N>); impl N { fn a(&self, g: &G) { g.0[1].a(g) } }",
            "a",
        ),
        (
            "struct A<T>(T); struct B(A<u8>); impl A { fn a(&self) { self.0.a() } } impl B { fn a(&self) { self.0.a() } }",
            "",
        ),
        ("m! { fn b() { a() } } fn a() { b() }", "a"),
        (
            "macro_rules! m { ($f:ident) => { fn $f() { a() } } } m!(b); fn a() { b() }",
            "a",
        ),
        (
            "fn a(l: L) { l.0.map_or(0, a) } fn b() { x.map_err(c) } fn c() { d.e() }",
            "a",
        ),
        ("use b as c; fn a() { c() } fn b() { a() }", "a b"),
        ("macro_rules! m { () => { a() } } fn a() { m!() }", "a"),
        (
            "impl PartialEq for L { fn eq(&self, o: &L) -> bool { self.0 == o.0 } }",
            "eq",
        ),
        (
            "fn a() { let x = b(); while c { b(); } x } fn b() { a() }",
            "",
        ),
        ("fn a() { Node(Box::new(b())) } fn b() { a() }", ""),
        ("fn a() { b(); v.push(1) } fn b() { a() }", ""),
    ] {
        let (survey, verdicts) = with_crate(source, |request| request.survey());
        let callers = survey.callers.all.iter().zip(verdicts);
        let looping = callers.filter(|(_, verdict)| *verdict >= Recursion::TailCalls);
        let names = Vec::from_iter(looping.map(|(caller, _)| &*caller.name));
        assert_eq!(names.join(" "), expected, "{source}");
    }
}
