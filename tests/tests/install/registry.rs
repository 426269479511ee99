//! A local registry that stands in for crates.io: ccprof's packages and all that they depend on.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use ccprof_tests::Run;
use serde_json::{Value, json};

/// Fills `folder` with the packages of `cargo metadata`. Those without a source are in `packaged`.
pub fn create(folder: &Path, packages: &[Value], packaged: &Path) {
    fs::create_dir_all(folder).unwrap();
    for package in packages.iter().filter(|it| it["publish"] != json!([])) {
        let archive = archive(package, packaged);
        fs::copy(&archive, folder.join(archive.file_name().unwrap())).unwrap();
        let path = index_file(folder, package["name"].as_str().unwrap());
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let index = fs::File::options().create(true).append(true).open(path);
        writeln!(index.unwrap(), "{}", entry(package, &archive)).unwrap();
    }
}

/// The package's `.crate` file.
pub fn archive(package: &Value, packaged: &Path) -> PathBuf {
    let text = |key: &str| package[key].as_str().unwrap();
    let file = format!("{}-{}.crate", text("name"), text("version"));
    if package["source"].is_null() {
        return packaged.join(file);
    }
    // Cargo unpacks `cache/REGISTRY/NAME.crate` into `src/REGISTRY/NAME`.
    let folders: Vec<&Path> = Path::new(text("manifest_path")).ancestors().collect();
    let registry = folders[2].file_name().unwrap();
    folders[4].join("cache").join(registry).join(file)
}

fn index_file(folder: &Path, name: &str) -> PathBuf {
    let name = name.to_lowercase();
    let prefix = match name.len() {
        length @ (1 | 2) => length.to_string(),
        3 => format!("3/{}", &name[..1]),
        _ => format!("{}/{}", &name[..2], &name[2..4]),
    };
    folder.join("index").join(prefix).join(name)
}

fn entry(package: &Value, archive: &Path) -> Value {
    let digest = Command::new("sha256sum").arg(archive).succeed().stdout;
    let dependencies = package["dependencies"].as_array().unwrap();
    json!({
        "v": 2,
        "name": package["name"],
        "vers": package["version"],
        "deps": dependencies.iter().map(dependency).collect::<Value>(),
        "features": package["features"],
        "links": package["links"],
        "cksum": digest.split(' ').next(),
    })
}

fn dependency(it: &Value) -> Value {
    json!({
        "name": it["rename"].as_str().or(it["name"].as_str()),
        "package": it["name"],
        "req": it["req"],
        "features": it["features"],
        "optional": it["optional"],
        "default_features": it["uses_default_features"],
        "target": it["target"],
        "kind": it["kind"],
    })
}
