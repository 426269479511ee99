//! The published programs and libraries, and the work that each is given.

pub struct Case {
    pub package: &'static str,
    pub version: &'static str,
    /// The binary, or for a library the source of one.
    pub program: Program,
    /// The packages that are members of its workspace where it is developed.
    pub own_dependencies: Option<&'static str>,
    /// Run in the folder of inputs.
    pub arguments: &'static [&'static str],
    /// Files that its tests need and its package lacks. They are made empty.
    pub missing: &'static [&'static str],
    pub has_own_allocator: bool,
    /// Whether the default rule was tuned on it.
    pub is_tuned_on: bool,
}

pub enum Program {
    Own(&'static str),
    Driver(&'static str),
}

use Program::*;

macro_rules! driver {
    ($name:literal) => {
        Driver(include_str!(concat!(
            "../../../corpus-drivers/",
            $name,
            ".rs"
        )))
    };
}

const fn case(
    package: &'static str,
    version: &'static str,
    program: Program,
    arguments: &'static [&'static str],
) -> Case {
    Case {
        package,
        version,
        program,
        own_dependencies: None,
        arguments,
        missing: &[],
        has_own_allocator: false,
        is_tuned_on: true,
    }
}

const fn untuned(case: Case) -> Case {
    Case {
        is_tuned_on: false,
        ..case
    }
}

const JQ_FILTER: &str = "map(select(.active) | {name, town: .address.town, score: ([.labels[] | length] | add // 0)}) \
    | group_by(.town) | map({town: .[0].town, total: (map(.score) | add), fib: (reduce range(200) as $i ([0, 1]; [.[1], (.[0] + .[1]) % 9973]))})";

pub const CASES: &[Case] = &[
    Case {
        own_dependencies: Some("grep*,ignore,globset"),
        ..case(
            "ripgrep",
            "15.2.0",
            Own("rg"),
            &[
                "--no-config",
                "-n",
                "--column",
                r"\b[A-Z]\w+\b|fn \w+",
                "long.rs",
            ],
        )
    },
    untuned(case(
        "fd-find",
        "10.5.0",
        Own("fd"),
        &["--glob", "*1*.rs", "tree"],
    )),
    untuned(case(
        "bat",
        "0.26.1",
        Own("bat"),
        &[
            "--no-config",
            "--color=always",
            "--paging=never",
            "--line-range=:12000",
            "short.rs",
        ],
    )),
    untuned(case(
        "tokei",
        "15.0.0",
        Own("tokei"),
        &["--sort=code", "long.rs", "text.md", "tree"],
    )),
    Case {
        own_dependencies: Some("pulldown-cmark-escape"),
        ..case(
            "pulldown-cmark",
            "0.13.6",
            Own("pulldown-cmark"),
            &["text.md"],
        )
    },
    Case {
        own_dependencies: Some("regex-*"),
        missing: &["tests/fuzz.rs"],
        ..case("regex", "1.13.2", driver!("regex"), &["short.rs"])
    },
    case(
        "serde_json",
        "1.0.158",
        driver!("serde_json"),
        &["document.json"],
    ),
    case("mini-redis", "0.4.1", driver!("mini-redis"), &[]),
    case(
        "xsv",
        "0.13.0",
        Own("xsv"),
        &["stats", "--everything", "--jobs=1", "table.csv"],
    ),
    case(
        "hexyl",
        "0.17.0",
        Own("hexyl"),
        &["--color=always", "short.rs"],
    ),
    Case {
        own_dependencies: Some("jaq-*"),
        has_own_allocator: true,
        ..case("jaq", "3.1.2", Own("jaq"), &[JQ_FILTER, "document.json"])
    },
    case(
        "miniz_oxide",
        "0.9.1",
        driver!("miniz_oxide"),
        &["short.rs"],
    ),
    case(
        "roxmltree",
        "0.21.3",
        driver!("roxmltree"),
        &["document.xml"],
    ),
    untuned(case("minijinja", "3.1.0", driver!("minijinja"), &[])),
    untuned(case("num-bigint", "0.5.1", driver!("num-bigint"), &[])),
];
