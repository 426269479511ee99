use std::io::Write;

use super::*;
use crate::analysis::{CallTree, Recursion};
use crate::profile::{ContentId, FrameId, fixtures, random};

fn error_of(bytes: &[u8]) -> String {
    format!("{:#}", read_whole(bytes).unwrap_err())
}

fn on_disk(bytes: &[u8]) -> Result<Store> {
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(bytes)?;
    Store::open(file.path())
}

/// Of several pages.
fn large() -> Profile {
    let mut merge = crate::profile::Merge::default();
    (0..3).for_each(|seed| merge.add(random::profile(seed)));
    merge.finish().unwrap()
}

#[test]
fn a_saved_profile_loads_unchanged() {
    let fixed = [
        fixtures::interpreter(),
        fixtures::server(),
        fixtures::awkward(),
        large(),
    ];
    for profile in fixed.into_iter().chain((0..30).map(random::profile)) {
        let loaded = read_whole(&profile.to_bytes()[..]).unwrap();
        assert_eq!(loaded.in_canonical_order(), profile.in_canonical_order());
    }
}

/// The samples stand for the files that users have kept: never regenerate them.
#[test]
fn version_1_files_still_open() {
    let open = |bytes: &[u8]| read_whole(bytes).unwrap();
    let server = include_bytes!("../samples/v1-server.ccprof");
    assert_eq!(
        open(include_bytes!("../samples/v1-interpreter.ccprof")),
        fixtures::interpreter()
    );
    assert_eq!(open(server), fixtures::server());
    assert_eq!(
        on_disk(server).unwrap().frames().unwrap(),
        fixtures::server().frames
    );
}

/// Two merged runs, in every mode, of a program that makes tables of 1,000, 1,000 and 24 bytes and
/// counts down from three, the last two on a second thread.
#[test]
fn a_version_2_file_still_opens_whole() {
    let bytes = include_bytes!("../samples/v2-two-runs.ccprof");
    let profile = read_whole(&bytes[..]).unwrap();
    let store = on_disk(bytes).unwrap();
    let costs = |name| {
        let stack = store.stack_named(&["MAIN", name]).unwrap().unwrap();
        store.costs_of_stack(stack).unwrap().individual
    };
    let (table, count_down) = (costs("sample::table"), costs("sample::count_down"));
    assert_eq!(
        [table.entries, table.bytes, table.held.peak],
        [6, 4048, 2000]
    );
    assert_eq!([count_down.entries, count_down.ticks], [8, 4]);
    assert_eq!(profile.threads, ["(unnamed)", "main"]);
    assert_eq!(
        [profile.run.origins.len(), profile.heap.other_runs.len()],
        [2, 1]
    );
    assert_eq!(profile.heap.timeline.marks[0].text, "built");
    let top = &profile.sites[0].top[0];
    assert_eq!((&*top.value, top.count, top.error), ("1000", 4, 0));
    // Nothing else was dropped on the way in.
    assert!(profile.to_bytes() == bytes);
}

#[test]
fn the_tables_find_what_a_full_load_does() {
    for profile in (0..10)
        .map(random::profile)
        .chain([large(), fixtures::awkward()])
    {
        let store = on_disk(&profile.to_bytes()).unwrap();
        let (tree, recursion) = (CallTree::new(&profile), Recursion::new(&profile));
        let expected = |stack| StoredStack {
            stack,
            individual: *tree.individual(stack),
            inherited: *tree.inherited(stack),
            is_inside_cycle: recursion.is_inside_cycle(stack),
        };
        for stack in profile.stack_ids() {
            assert_eq!(
                store.stack_named(&profile.path(stack)).unwrap(),
                Some(stack)
            );
            assert_eq!(store.costs_of_stack(stack).unwrap(), expected(stack));
        }
        for (id, frame) in (0..).map(FrameId).zip(&profile.frames) {
            assert_eq!(store.frame_named(&frame.name).unwrap(), Some(id));
            let stacks = profile
                .stack_ids()
                .filter(|stack| profile.stacks[stack.index()].frame == id);
            assert_eq!(
                store.costs_of_frame(id).unwrap(),
                Vec::from_iter(stacks.map(expected))
            );
        }
        assert_eq!(store.frame_named("absent").unwrap(), None);
        assert_eq!(store.stack_named(&["MAIN", "MAIN"]).unwrap(), None);
    }
}

/// The expected values are from the xxHash project's own library, by the rule in the docs.
#[test]
fn ids_are_the_specified_hashes() {
    assert_eq!(
        ContentId::of_frame("app::parse").to_string(),
        "0x3406e5ec7829dbb7"
    );
    assert_eq!(
        ContentId::of_stack(&["MAIN", "app::parse"]).to_string(),
        "0x416f400bcd00c22a"
    );
}

#[test]
fn every_cut_is_noticed() {
    let bytes = fixtures::server().to_bytes();
    assert!(error_of(&[]).contains("empty"));
    for length in 1..bytes.len() {
        assert!(error_of(&bytes[..length]).contains("cut short"), "{length}");
    }
    let error = on_disk(&bytes[..bytes.len() - 1]).err().unwrap();
    assert!(format!("{error:#}").contains("cut short"));
}

#[test]
fn every_altered_byte_is_noticed() {
    for bytes in [
        &large().to_bytes()[..],
        include_bytes!("../samples/v1-server.ccprof"),
    ] {
        for (index, bit) in (0..bytes.len()).zip((0..8).cycle()) {
            let mut altered = bytes.to_vec();
            altered[index] ^= 1 << bit;
            assert!(read_whole(&altered[..]).is_err(), "{index}");
        }
        assert!(error_of(&[bytes, b"\n"].concat()).contains("damaged"));
    }
}

#[test]
fn a_look_up_in_an_altered_file_is_right_or_refused() {
    let (profile, mut refusals) = (large(), 0);
    let path = profile.path(profile.stack_ids().next_back().unwrap());
    let look_up = |bytes: &[u8]| {
        let store = on_disk(bytes)?;
        store
            .stack_named(&path)?
            .map(|stack| store.costs_of_stack(stack))
            .transpose()
    };
    let bytes = profile.to_bytes();
    let expected = look_up(&bytes).unwrap().unwrap();
    for index in (0..bytes.len()).step_by(23) {
        let mut altered = bytes.clone();
        altered[index] ^= 4;
        match look_up(&altered) {
            Ok(found) => assert_eq!(found.as_ref(), Some(&expected), "{index}"),
            Err(_) => refusals += 1,
        }
    }
    assert!(refusals > 0);
}

#[test]
fn a_newer_file_asks_for_a_newer_tool() {
    let mut bytes = fixtures::server().to_bytes();
    bytes[8] = 9;
    let error = error_of(&bytes);
    assert!(
        error.contains("version 9") && error.contains("install a newer"),
        "{error}"
    );
}

#[test]
fn a_good_checksum_does_not_excuse_bad_content() {
    assert!(error_of(&Profile::default().to_bytes()).contains("no root stack"));
}

#[test]
fn a_foreign_file_is_named_in_the_error() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("notes.txt");
    fs_err::write(&path, "milk, eggs").unwrap();
    let error = format!("{:#}", Profile::load(&path).unwrap_err());
    assert!(
        error.contains("notes.txt: it is not a ccprof profile"),
        "{error}"
    );
}
