//! What the programs read: the corpus's own sources and manuals, and generated data.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::Result;

use super::checkout::files_below;
use crate::parts::document;

const MEGABYTE: usize = 1_000_000;

/// Fills `folder`, unless that has been done.
pub fn write(folder: &Path, sources: &Path) -> Result<()> {
    if folder.join("done").exists() {
        return Ok(());
    }
    fs::create_dir_all(folder)?;
    let text_of = |extension: &str, size: usize| {
        let mut files = files_below(sources)?;
        files.retain(|file| {
            file.extension() == Some(extension.as_ref())
                && !file.to_string_lossy().contains("/tests/")
        });
        let all = String::from_iter(
            files
                .iter()
                .filter_map(|file| fs::read_to_string(file).ok()),
        );
        let text = all.repeat(size.div_ceil(all.len()));
        anyhow::Ok(text[..text.floor_char_boundary(size)].to_owned())
    };
    fs::write(folder.join("short.rs"), text_of("rs", 5 * MEGABYTE)?)?;
    fs::write(folder.join("long.rs"), text_of("rs", 60 * MEGABYTE)?)?;
    fs::write(folder.join("text.md"), text_of("md", 20 * MEGABYTE)?)?;
    fs::write(folder.join("document.json"), document::text())?;

    let (mut csv, mut xml) = (
        String::from("id,name,town,balance,active\n"),
        String::from("<customers>\n"),
    );
    for id in 0..150_000 {
        let customer = document::customer(id);
        let [name, town] = [&customer["name"], &customer["address"]["town"]];
        let [balance, active] = [&customer["balance"], &customer["active"]];
        writeln!(csv, "{id},{name},{town},{balance},{active}")?;
        writeln!(
            xml,
            "  <customer id=\"{id}\" name={name}><town>{town} &amp; around</town><balance active=\"{active}\">{balance}</balance></customer>"
        )?;
    }
    fs::write(folder.join("table.csv"), csv)?;
    fs::write(folder.join("document.xml"), xml + "</customers>\n")?;

    for leaf in 0..1500 {
        let leaf = folder.join(format!("tree/{}/{}", leaf / 40, leaf % 40));
        fs::create_dir_all(&leaf)?;
        for file in 0..20 {
            let extension = ["rs", "md", "bin", "o"][file % 4];
            fs::write(leaf.join(format!("file{file}.{extension}")), "")?;
        }
    }
    Ok(fs::write(folder.join("done"), "")?)
}
