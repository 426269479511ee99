//! The program and its macros see the user's files, and never their shadows.

use crate::support::*;

#[test]
fn macros_are_told_of_the_users_files() {
    let project = BareProject::new("macros.path = 'macros'");
    project.write(
        "macros/Cargo.toml",
        "[package]\nname = 'macros'\nedition = '2024'\n[lib]\nproc-macro = true",
    );
    project.write(
        "macros/src/lib.rs",
        r#"use proc_macro::{Literal, Span, TokenStream, TokenTree};
        #[proc_macro]
        pub fn here(_: TokenStream) -> TokenStream {
            let (file, shown) = (Span::call_site().local_file().unwrap(), Span::call_site().file());
            let seen = (&file, shown, file.canonicalize(), std::fs::read_to_string(&file));
            TokenTree::from(Literal::string(&format!("{seen:?}"))).into()
        }"#,
    );
    project.write(
        "src/main.rs",
        r#"mod deep { pub mod inner; }
        fn main() { println!("{}\n{}\n{}", macros::here!(), deep::inner::text(), include_str!("main.rs")); }"#,
    );
    project.write(
        "src/deep/inner.rs",
        r#"pub fn text() -> String { format!("{}", macros::here!()) }"#,
    );
    for modes in ["--auto", "--no-auto"] {
        let (printed, _) = project.run_like_cargo(&[], &[modes]);
        assert!(printed.contains("(\"src/deep/inner.rs\", "), "{printed}");
    }
}

#[test]
fn remapping_keeps_its_scope() {
    let project = BareProject::new("");
    project.write(
        "src/main.rs",
        "mod a;\nfn main() { print!(\"{} {}\", file!(), a::place()); }",
    );
    project.write(
        "src/a.rs",
        "pub fn place() -> String {\nstd::panic::Location::caller().to_string() }",
    );
    for (scope, folder) in [("debuginfo", "src"), ("diagnostics,macro", "/shown")] {
        let flags = format!(
            "build.rustflags=['--remap-path-prefix', 'src=/shown', '--remap-path-scope={scope}']"
        );
        let (printed, _) = project.run_like_cargo(&["--config", &flags], &[]);
        assert_eq!(printed, format!("{folder}/main.rs {folder}/a.rs:2:1"));
    }
}

#[test]
fn a_source_file_that_is_included_as_data_keeps_its_text() {
    let project = BareProject::new("");
    let work = "pub fn work() -> Vec<u8> { std::hint::black_box(vec![0; 9]) }\n";
    for file in [
        "literal",
        "computed",
        "by_macro",
        "shared/mod",
        "shared/inner",
    ] {
        project.write(&format!("src/{file}.rs"), work);
    }
    project.write("src/shared/mod.rs", "pub mod inner;");
    project.write(
        "src/lib.rs",
        r#"pub mod literal;
        pub mod computed;
        pub mod by_macro;
        #[path = "shared/mod.rs"] pub mod once;
        #[path = "shared/mod.rs"] pub mod twice;
        pub const LITERAL: &str = include_str!("literal.rs");
        macro_rules! size { ($name:ident) => { ::core::include_bytes!(concat!(stringify!($name), ".rs")).len() } }
        pub const SIZES: [usize; 2] = [include_str!(concat!("compu", "ted.rs")).len(), size!(by_macro)];"#,
    );
    project.write(
        "src/main.rs",
        r#"fn main() {
            print!("{}{:?}", bare::LITERAL, bare::SIZES);
            _ = (bare::literal::work(), bare::computed::work(), bare::twice::inner::work());
        }"#,
    );
    let (printed, export) = project.run_like_cargo(&[], &[]);
    assert_eq!(printed, format!("{work}{:?}", [work.len(); 2]));
    for module in ["literal", "twice::inner"] {
        let row = export.row(&format!("bare::main;bare::{module}::work"));
        assert_eq!(row.counts(), [1, 1, 9]);
    }
    let listed = "src/computed.rs:1: a file that the program also includes as data";
    assert!(export.json.to_string().contains(listed));
}
