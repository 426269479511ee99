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
