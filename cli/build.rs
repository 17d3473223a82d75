//! Packs the library's sources, which scripts are built against wherever the command is installed.

use std::{env, fs::File, io, path::Path};

fn main() -> io::Result<()> {
    let packed = File::create(Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("library.tar"))?;
    let mut archive = tar::Builder::new(packed);
    archive.mode(tar::HeaderMode::Deterministic);
    for name in ["Cargo.toml", "Cargo.lock", "README.md", "build.rs", "bridge", "jvm-shim"] {
        let source = Path::new("..").join(name);
        println!("cargo::rerun-if-changed={}", source.display());
        if source.is_dir() {
            archive.append_dir_all(name, source)
        } else {
            archive.append_path_with_name(source, name)
        }?;
    }
    archive.finish()
}
