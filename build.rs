//! Embeds the shim's Scala sources and their hash. They are compiled on first use, by Spark's own compiler.

use std::{env, error::Error, fmt::Write, fs, path::Path};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=jvm-shim");
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("jvm-shim");
    let mut hash = blake3::Hasher::new();
    let mut code = String::from("const SOURCES: &[(&str, &str)] = &[\n");
    for entry in walkdir::WalkDir::new(&root).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "scala") {
            let name = path.strip_prefix(&root)?.to_string_lossy();
            hash.update(name.as_bytes()).update(&fs::read(&path)?);
            writeln!(code, "    ({name:?}, include_str!({path:?})),")?;
        }
    }
    writeln!(code, "];\nconst SOURCES_HASH: &str = \"{}\";", hash.finalize())?;
    fs::write(Path::new(&env::var("OUT_DIR")?).join("shim_sources.rs"), code)?;
    Ok(())
}
