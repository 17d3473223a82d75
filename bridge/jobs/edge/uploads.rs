//! Copies a job's files to the edge node's store, once for each content.

use std::{
    env,
    fmt::Write,
    io::Seek,
    path::{Component, Path, PathBuf},
};

use super::{link::Link, shell::quote, text};
use crate::{
    apply::{Package, is_url, write_bundle},
    error::{Error, IoContext, Result},
    jobs::settings::{split_property, take_option},
    launch::Request,
    sql::{Application, interop::application::Kind},
};

/// The lists of files that spark-submit takes, as options and as properties.
const LISTS: [(&str, &str); 4] = [
    ("--jars", "spark.jars"),
    ("--files", "spark.files"),
    ("--archives", "spark.archives"),
    ("--py-files", "spark.submit.pyFiles"),
];

pub(super) struct Uploads<'a> {
    link: &'a Link,
    store: String,
    job: &'a str,
    count: usize,
    /// Puts the stored files where the job expects them.
    pub script: String,
}

impl<'a> Uploads<'a> {
    pub fn new(link: &'a Link, root: &str, job: &'a str) -> Uploads<'a> {
        Uploads { link, store: format!("{root}/store"), job, count: 0, script: String::new() }
    }

    /// Copies the files that these name, and makes them name the copies.
    pub fn relocate(&mut self, request: &mut Request, application: &mut Application) -> Result<()> {
        for file in [&mut application.file].into_iter().chain(&mut application.py_files) {
            *file = self.copy_unless_url(text(file)?)?.into();
        }
        if application.kind == Kind::Program
            && let Some(path) = text(&application.file)?.strip_prefix("file:")
        {
            application.file = PathBuf::from(path);
        }
        replace_lists(request, |list| self.copy_list(list))
    }

    /// Gives the job a new working directory with these files in it.
    pub fn furnish(&mut self, folder: &str, files: &[PathBuf]) -> Result<()> {
        let _ = writeln!(self.script, "own_folder {}", quote(folder));
        for file in files {
            let parts: PathBuf = file.components().filter(|part| *part != Component::CurDir).collect();
            let descends = parts.components().all(|part| matches!(part, Component::Normal(_)));
            let name = if descends && parts.file_name().is_some() { text(&parts)? } else { file_name(file)? };
            self.copy(file, &format!("{folder}/{name}"))?;
        }
        self.script.push_str("seal_folder\n");
        Ok(())
    }

    fn copy_list(&mut self, list: &str) -> Result<String> {
        let entries = list.split(',').map(str::trim).filter(|entry| !entry.is_empty());
        let copy = |entry: &str| match entry.rsplit_once('#').filter(|_| !Path::new(entry).exists()) {
            Some((file, alias)) => Ok(format!("{}#{alias}", self.copy_unless_url(file)?)),
            None => self.copy_unless_url(entry),
        };
        Ok(entries.map(copy).collect::<Result<Vec<_>>>()?.join(","))
    }

    fn copy_unless_url(&mut self, name: &str) -> Result<String> {
        let file = Path::new(name);
        if is_url(name) {
            return Ok(name.to_owned());
        }
        self.count += 1;
        let copy = format!("{}/files/{}/{}", self.job, self.count, file_name(file)?);
        self.copy(file, &copy).map(|()| copy)
    }

    fn copy(&mut self, file: &Path, destination: &str) -> Result<()> {
        let action = format!("copy {}", file.display());
        let package = if file.is_dir() { Package::directory(file) } else { Package::file(file) };
        // The hash is of the very bytes that are sent, which hold no name, owner or time of the file's.
        let mut bundle = tempfile::tempfile().doing(|| action.clone())?;
        write_bundle(
            [package.named("content")],
            bundle.try_clone().doing(|| action.clone())?,
            &env::temp_dir(),
            &|path, _| Ok(path.into()),
        )?;
        let mut hash = blake3::Hasher::new();
        bundle.rewind().and_then(|()| hash.update_reader(&bundle)).doing(|| action.clone())?;
        let stored = quote(&format!("{}/{}", self.store, hash.finalize().to_hex()));
        if self.link.ask(&action, &format!("has {stored}"))?.is_empty() {
            tracing::info!("copying {} to the edge node", file.display());
            self.link.send(&action, &format!("store {stored} {}", hash.count()), &bundle)?;
        }
        let _ = writeln!(self.script, "place {stored} {}", quote(destination));
        Ok(())
    }
}

/// Replaces each of the [`LISTS`], wherever the request has it.
fn replace_lists(request: &mut Request, mut replace: impl FnMut(&str) -> Result<String>) -> Result<()> {
    for (option, key) in LISTS {
        for word in &mut request.submit_args {
            if let Some((before, list)) = split_property(word, key) {
                *word = format!("{before}{}", replace(list)?);
            }
        }
        if let Some(list) = take_option(&mut request.submit_args, option) {
            request.submit_args.extend([option.to_owned(), replace(&list)?]);
        }
        if let Some(list) = request.config.get_mut(key) {
            *list = replace(list)?;
        }
    }
    Ok(())
}

fn file_name(file: &Path) -> Result<&str> {
    let nameless = || Error::InvalidArgument(format!("{} does not end in a name", file.display()));
    text(file.file_name().ok_or_else(nameless)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_list_is_replaced_and_the_last_option_counts() {
        let arguments =
            "--jars a --conf spark.files=b --conf=spark.archives=c --conf spark.jars.packages=d --jars=e";
        let mut request =
            Request { submit_args: arguments.split(' ').map(str::to_owned).collect(), ..Request::default() };
        request.config.insert("spark.submit.pyFiles".to_owned(), "f".to_owned());
        replace_lists(&mut request, |list| Ok(list.to_uppercase())).unwrap();
        assert_eq!(
            request.submit_args.join(" "),
            "--conf spark.files=B --conf=spark.archives=C --conf spark.jars.packages=d --jars E"
        );
        assert_eq!(request.config["spark.submit.pyFiles"], "F");
    }
}
