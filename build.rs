//! Embeds the shim's Scala sources and their hash. They are compiled on first use, by Spark's own compiler.
//! It compiles the few lines of native code by which a program takes over a driver in a cluster.
//! On request it also hashes the program's sources, by which a separately built worker is matched to its driver.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "host")]
    host::run()?;
    Ok(())
}

#[cfg(feature = "host")]
mod host {
    use std::{env, error::Error, fmt::Write, fs, path::Path, process::Command};

    use walkdir::{DirEntry, WalkDir};

    pub fn run() -> Result<(), Box<dyn Error>> {
        println!("cargo::rerun-if-changed=jvm-shim");
        let own = env::var("CARGO_MANIFEST_DIR")?;
        build_replace_process()?;
        let mut hash = embed_shim(&Path::new(&own).join("jvm-shim"))?;
        println!("cargo::rerun-if-env-changed=SPARKBRIDGE_SOURCES");
        if let Some(roots) = env::var_os("SPARKBRIDGE_SOURCES") {
            for root in env::split_paths(&roots).chain([Path::new(&own).join("bridge")]) {
                hash_sources(&root, &mut hash)
                    .map_err(|error| format!("SPARKBRIDGE_SOURCES names {}: {error}", root.display()))?;
            }
            println!("cargo::rustc-env=SPARKBRIDGE_SOURCES_HASH={}", hash.finalize());
        }
        Ok(())
    }

    /// Leaves an empty file if it cannot be linked, since `cargo check` needs no linker for its target.
    fn build_replace_process() -> Result<(), Box<dyn Error>> {
        let (source, target) = ("bridge/jvm/replace_process.rs", env::var("TARGET")?);
        println!("cargo::rerun-if-changed={source}");
        let library = Path::new(&env::var("OUT_DIR")?).join("replace_process.so");
        let mut rustc = Command::new(env::var("RUSTC")?);
        rustc
            .args([source, "--edition=2024", "--crate-type=cdylib", "--target", &target, "-o"])
            .arg(&library);
        rustc.args(["-O", "-Cpanic=abort", "-Cstrip=symbols"]);
        rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
        if !target.contains("linux-gnu") || !rustc.status()?.success() {
            fs::write(library, "")?;
        }
        Ok(())
    }

    fn embed_shim(root: &Path) -> Result<blake3::Hasher, Box<dyn Error>> {
        let mut hash = blake3::Hasher::new();
        let mut code = String::from("const SOURCES: &[(&str, &str)] = &[\n");
        for entry in WalkDir::new(root).sort_by_file_name() {
            let path = entry?.into_path();
            if path.extension().is_some_and(|extension| extension == "scala") {
                let name = path.strip_prefix(root)?.to_string_lossy();
                hash.update(name.as_bytes()).update(&fs::read(&path)?);
                writeln!(code, "    ({name:?}, include_str!({path:?})),")?;
            }
        }
        writeln!(code, "];\nconst SOURCES_HASH: &str = \"{}\";", hash.finalize())?;
        fs::write(Path::new(&env::var("OUT_DIR")?).join("shim_sources.rs"), code)?;
        Ok(hash)
    }

    /// Hashes a file, or a directory's Rust files, manifests and lock files.
    fn hash_sources(root: &Path, hash: &mut blake3::Hasher) -> Result<(), Box<dyn Error>> {
        if root.is_relative() {
            return Err("the path must be absolute".into());
        }
        let is_hidden_or_built = |entry: &DirEntry| {
            entry.file_name().as_encoded_bytes().starts_with(b".")
                || entry.path().join("CACHEDIR.TAG").exists()
        };
        let entries = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
        let mut found = false;
        for entry in entries.filter_entry(|entry| entry.depth() == 0 || !is_hidden_or_built(entry)) {
            let entry = entry?;
            let name = entry.path().strip_prefix(root)?.to_string_lossy();
            let is_source = [".rs", "Cargo.toml", "Cargo.lock"].iter().any(|end| name.ends_with(end));
            if entry.file_type().is_file() && (is_source || entry.depth() == 0) {
                println!("cargo::rerun-if-changed={}", entry.path().display());
                hash.update(name.as_bytes()).update(blake3::hash(&fs::read(entry.path())?).as_bytes());
                found = true;
            }
        }
        if found { Ok(()) } else { Err("it holds no Rust sources".into()) }
    }
}
