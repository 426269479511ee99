use serde_json::{Value, json};

use crate::analysis::{CallTree, Metric};
use crate::profile::Profile;
use crate::profile::fixtures::{self, AWKWARD_NAMES, MS};

fn folded(profile: &Profile, metric: Metric) -> String {
    let mut out = Vec::new();
    super::folded::write(&CallTree::new(profile), metric, &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

fn json(profile: &Profile) -> Value {
    let mut out = Vec::new();
    super::json::write(&CallTree::new(profile), &[], &mut out).unwrap();
    serde_json::from_slice(&out).unwrap()
}

#[test]
fn folded_has_individual_costs_and_no_zero_rows() {
    let expected = "MAIN 2\n\
                    MAIN;app::main;app::eval 40\n\
                    MAIN;app::main;app::eval;app::apply 8\n\
                    MAIN;app::main;app::parse 700\n\
                    MAIN;app::main;layout 50\n";
    assert_eq!(folded(&fixtures::interpreter(), Metric::Allocs), expected);
}

#[test]
fn a_name_never_splits_a_folded_line_or_frame() {
    let text = folded(&fixtures::awkward(), Metric::Entries);
    assert_eq!(text.lines().count(), AWKWARD_NAMES.len());
    assert!(
        text.lines()
            .all(|line| line.split(';').count() == 2 && line.ends_with(" 1"))
    );
    assert!(text.contains("MAIN;<[u8\u{37e} 4] as Read>::read 1\n"));
    assert!(text.contains("MAIN;red␛[31m␊line␀"));
}

#[test]
fn json_lists_every_stack_with_every_metric() {
    let json = json(&fixtures::interpreter());
    assert_eq!(json["stacks"].as_array().unwrap().len(), 9);
    assert_eq!(
        json["stacks"][0],
        json!({
            "id": crate::profile::ContentId::of_stack(&["MAIN"]).to_string(),
            "stack": ["MAIN"], "entries": 0, "allocs": 2, "bytes": 1024, "words": 128,
            "cpu": 4 * MS, "ticks": 4,
            "wall": null, "wall_ticks": null, "blocked": null, "suspended": null,
            "peak": null, "live": null, "lag": null, "use": null, "drag": null, "void": null,
        })
    );
    let eval = ["MAIN", "app::main", "app::eval"];
    assert_eq!(
        json["back_edges"][0],
        json!({ "from": eval, "to": eval, "count": 2 })
    );
    assert_eq!(json["threads"][1]["name"], "worker");
    assert_eq!(json["threads"][1]["stacks"][0]["entries"], 2);
    assert_eq!(json["sites"], json!([]));

    let samples = json["samples"].as_array().unwrap();
    let ticks = samples.iter().map(|s| s["ticks"].as_u64().unwrap());
    assert_eq!(ticks.sum::<u64>(), 200);
    let allocator = samples.iter().find(|s| s["category"] == "allocator");
    assert_eq!(allocator.unwrap()["location"][0]["function"], "malloc");
}

#[test]
fn json_has_wall_time_and_latencies() {
    let json = json(&fixtures::server());
    let query = &json["stacks"][2];
    assert_eq!(
        [&query["wall"], &query["blocked"], &query["suspended"]],
        [25 * MS, 20 * MS, 700 * MS]
    );
    assert_eq!(json["latencies"][0]["name"], "app::handle");
    assert_eq!(json["latencies"][0]["p99"], 50 * MS);
    assert_eq!(json["run"]["notes"].as_array().unwrap().len(), 1);
}

#[test]
fn unseen_allocations_are_null() {
    let mut profile = fixtures::server();
    profile.run.allocations_seen = false;
    let json = json(&profile);
    for row in [&json["stacks"][1], &json["threads"][0]["stacks"][1]] {
        assert_eq!(row["entries"], 100);
        assert!(
            ["allocs", "bytes", "words"]
                .iter()
                .all(|&key| row.get(key) == Some(&Value::Null))
        );
    }
}

#[test]
fn json_keeps_names_exactly() {
    let json = json(&fixtures::awkward());
    let stacks = json["stacks"].as_array().unwrap();
    for name in AWKWARD_NAMES {
        assert!(stacks.iter().any(|row| row["stack"][1] == name), "{name:?}");
    }
}
