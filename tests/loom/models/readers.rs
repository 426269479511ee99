//! A recording is read while it is written, as by `top`. A kill leaves what some such reader sees.

use loom::thread;

use crate::format::{Changes, Chunk, Counter, Header, Record, Tag};
use crate::lock::Lock;
use crate::log::{Cursor, Log, tail};
use crate::model;
use crate::sys::{file, memory::GRANULE};

fn new_log() -> Log {
    let mut log = Log::create(Some(c"folder"), 0).unwrap();
    log.publish_all();
    log
}

fn append(log: &mut Log, items: usize, value: u64) {
    let fill = |_: &mut Changes, tail: &mut [Counter]| tail[0].set(value);
    log.append(items, fill).unwrap();
}

/// The value in each record that the header says is finished.
fn read() -> Vec<u64> {
    // SAFETY: the file starts with a header.
    let header = unsafe { file::start().cast::<Header>().as_ref() };
    read_between(size_of::<Header>(), header.used.acquire() as usize)
}

fn read_between(mut offset: usize, end: usize) -> Vec<u64> {
    let mut values = Vec::new();
    while offset < end {
        // SAFETY: the offset is within the file, and any bytes are a tag.
        let (start, tag) = unsafe {
            let start = file::start().add(offset);
            (start, start.cast::<Tag>().read())
        };
        assert!(tag.len > 0, "there is no record at {offset}");
        if tag.kind() == Changes::KIND {
            // SAFETY: its tag says so.
            values.push(tail(unsafe { start.cast::<Changes>().as_ref() })[0].get());
        }
        if tag.kind() == Chunk::KIND {
            // SAFETY: its tag says so.
            let used = unsafe { start.cast::<Chunk>().as_ref() }.used.acquire() as usize;
            let first = offset + size_of::<Chunk>();
            values.extend(read_between(first, first + used));
        }
        offset += tag.len as usize;
    }
    assert_eq!(offset, end);
    values
}

#[test]
fn a_reader_sees_only_whole_records_while_the_file_grows() {
    model(|| {
        let mut log = new_log();
        let reader = thread::spawn(read);
        append(&mut log, 1, 1);
        append(&mut log, GRANULE / size_of::<Counter>(), 2);
        append(&mut log, 1, 3);
        assert!([1, 2, 3].starts_with(&reader.join().unwrap()));
        assert_eq!(read(), [1, 2, 3]);
    });
}

#[test]
fn a_record_of_one_thread_is_whole_when_that_of_another_is_seen() {
    model(|| {
        let log: &Lock<Option<Log>> = Box::leak(Box::default());
        *log.lock() = Some(new_log());
        let reader = thread::spawn(read);
        let add = move |value| append(log.lock().as_mut().unwrap(), 1, value);
        let other = thread::spawn(move || add(1));
        add(2);
        other.join().unwrap();
        let (seen, all) = (reader.join().unwrap(), read());
        assert!(all == [1, 2] || all == [2, 1], "{all:?}");
        assert!(all.starts_with(&seen), "{seen:?} of {all:?}");
    });
}

#[test]
fn a_reader_sees_only_whole_records_in_a_chunk_that_fills_without_the_lock() {
    model(|| {
        let (mut log, cursor) = (new_log(), Cursor::default());
        cursor.renew::<Changes>(&mut log, 1).unwrap();
        append(&mut log, 1, 9);
        let reader = thread::spawn(read);
        for value in [1, 2] {
            let fill = |_: &mut Changes, tail: &mut [Counter]| tail[0].set(value);
            cursor.append(1, fill).unwrap();
        }
        let seen = reader.join().unwrap();
        assert!(matches!(seen[..], [9] | [1, 9] | [1, 2, 9]), "{seen:?}");
        assert_eq!(read(), [1, 2, 9]);
    });
}
