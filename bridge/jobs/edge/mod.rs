//! Applications that run on another machine, which the system's ssh reaches.

mod link;
mod remote;
mod shell;
mod start;
mod uploads;

use std::{ffi::OsStr, path::PathBuf};

use super::{command::new_record, handle::Submitted};
use crate::{
    error::{Error, Result},
    sql::{Application, SparkBuilder},
};
pub(super) use link::is_passing;
pub(super) use remote::Remote;

/// A Linux machine with Spark and Java, to [submit through](SparkBuilder::submit_through).
///
/// Its paths start at the home directory there, unless they are absolute.
#[derive(Debug, Clone)]
#[must_use]
pub struct Edge {
    destination: String,
    ssh_args: Vec<String>,
    profile: Option<PathBuf>,
    directory: Option<PathBuf>,
    shipped: Vec<PathBuf>,
}

impl Edge {
    /// A destination as ssh takes it: `user@host`, `ssh://user@host:2222` or a name from ssh's configuration.
    pub fn new(destination: impl Into<String>) -> Edge {
        let destination = destination.into();
        Edge { destination, ssh_args: Vec::new(), profile: None, directory: None, shipped: Vec::new() }
    }

    /// Adds to ssh's options, such as `["-J", "gateway"]`. They are kept in the job's record.
    pub fn ssh_args(mut self, arguments: impl IntoIterator<Item = impl Into<String>>) -> Edge {
        self.ssh_args.extend(arguments.into_iter().map(Into::into));
        self
    }

    /// A bash script on the node that sets the job's environment, such as `SPARK_HOME` and `HADOOP_CONF_DIR`.
    pub fn profile(self, script: impl Into<PathBuf>) -> Edge {
        Edge { profile: Some(script.into()), ..self }
    }

    /// The job's working directory, which also holds the copied files. The default is the home directory.
    pub fn directory(self, directory: impl Into<PathBuf>) -> Edge {
        Edge { directory: Some(directory.into()), ..self }
    }

    /// Copies files and directories of this machine, such as a program's [packages](crate::Package).
    ///
    /// The job then runs in a new folder of the working directory, named by its id. It finds each of them there
    /// by the same relative path, or by its last name if the path is absolute or goes up.
    pub fn ship(mut self, paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Edge {
        self.shipped.extend(paths.into_iter().map(Into::into));
        self
    }
}

impl SparkBuilder {
    /// Like [`submit`](Self::submit), but the application runs on an edge node. This machine needs only ssh.
    ///
    /// The application and the plain paths among its jars, files and archives are copied from this machine.
    /// Every other path, such as [`spark_home`](Self::spark_home) or a `file:` URL, is the node's.
    pub fn submit_through(&self, edge: &Edge, application: Application) -> Result<Submitted> {
        if edge.destination.is_empty() || edge.destination.starts_with('-') {
            return Err(Error::InvalidArgument(format!("{:?} is no destination for ssh", edge.destination)));
        }
        if self.request.config.contains_key(crate::launch::DISCOVERY_KEY) {
            let reason = "a discovery path cannot be followed through an edge node; call `ytsaurus_cluster` in the program";
            return Err(Error::InvalidArgument(reason.to_owned()));
        }
        let mut record = new_record(&self.request, &application)?;
        let staged = start::Staged::new(edge, self.request.clone(), application, &record.id);
        staged.inspect_err(|_| drop(record.delete()))?.start(&mut record)?;
        Ok(Submitted::new(record))
    }
}

/// Refuses what a shell's word cannot hold.
fn text(word: &(impl AsRef<OsStr> + ?Sized)) -> Result<&str> {
    let word = word.as_ref();
    let unfit =
        || Error::InvalidArgument(format!("{word:?} is not UTF-8 text without NUL, so it cannot be sent"));
    word.to_str().filter(|text| !text.contains('\0')).ok_or_else(unfit)
}
