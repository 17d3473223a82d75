//! A submitted application's directory. `docs/jobs.md` lists its files.

use std::{
    env,
    fs::{self, DirBuilder},
    io,
    os::unix::fs::{DirBuilderExt, PermissionsExt},
    path::{self, PathBuf},
    time::SystemTime,
};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::edge::Remote;
use crate::error::{Error, IoContext, Result};

const FORMAT: u32 = 1;
const FILE: &str = "record.json";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Record {
    format: u32,
    pub name: String,
    pub submitted_at: DateTime<Utc>,
    pub keep: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edge: Option<Remote>,
    #[serde(skip)]
    pub id: String,
    #[serde(skip)]
    pub directory: PathBuf,
}

fn root() -> Result<PathBuf> {
    let default = || Some(dirs::state_dir().or_else(dirs::data_local_dir)?.join("sparkbridge/jobs"));
    let chosen =
        env::var_os("SPARKBRIDGE_JOBS").filter(|path| !path.is_empty()).map(PathBuf::from).or_else(default);
    let homeless =
        || Error::Launch("there is no home directory for jobs' records; set SPARKBRIDGE_JOBS".to_owned());
    path::absolute(chosen.ok_or_else(homeless)?).doing(|| "find the directory of jobs".to_owned())
}

impl Record {
    /// Makes the directory. The application exists for others once the record is [saved](Self::save).
    pub fn create(name: String, keep: bool) -> Result<Record> {
        let (root, submitted_at) = (root()?, DateTime::<Utc>::from(SystemTime::now()));
        let create = || {
            DirBuilder::new().recursive(true).mode(0o700).create(&root)?;
            let mut unique = tempfile::Builder::new();
            let prefix = submitted_at.format("%Y%m%d-%H%M%S-").to_string();
            let directory = unique
                .prefix(&prefix)
                .permissions(fs::Permissions::from_mode(0o700))
                .tempdir_in(&root)?
                .keep();
            fs::create_dir(directory.join("results")).map(|()| directory)
        };
        let directory = create().doing(|| format!("create a job's directory in {}", root.display()))?;
        let id = directory.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Record { format: FORMAT, name, submitted_at, keep, edge: None, id, directory })
    }

    pub fn save(&self) -> Result<()> {
        let (json, draft) =
            (serde_json::to_vec_pretty(self).map_err(Error::internal)?, self.path("record.draft"));
        fs::write(&draft, json)
            .and_then(|()| fs::rename(draft, self.path(FILE)))
            .doing(|| format!("record the job {}", self.id))
    }

    pub fn open(id: &str) -> Result<Record> {
        let root = root()?;
        let is_id = !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        let json = match is_id.then(|| fs::read(root.join(id).join(FILE))) {
            Some(Err(error)) if error.kind() != io::ErrorKind::NotFound => {
                Err(error).doing(|| format!("read the job {id}"))?
            }
            Some(Ok(json)) => json,
            _ => return Err(Error::InvalidArgument(format!("there is no job {id:?} in {}", root.display()))),
        };
        let damaged =
            |error| Error::InvalidArgument(format!("the record of the job {id} is damaged: {error}"));
        let json: serde_json::Value = serde_json::from_slice(&json).map_err(damaged)?;
        if json["format"] != FORMAT {
            return Err(Error::InvalidArgument(format!(
                "the record of the job {id} has format {}, and this sparkbridge reads format {FORMAT}; upgrade it",
                json["format"]
            )));
        }
        Ok(Record {
            id: id.to_owned(),
            directory: root.join(id),
            ..serde_json::from_value(json).map_err(damaged)?
        })
    }

    /// Oldest first. Records that cannot be read are left out, and so are never deleted.
    pub fn all() -> Result<Vec<Record>> {
        let entries = fs::read_dir(root()?).into_iter().flatten().flatten();
        let mut records: Vec<_> =
            entries.filter_map(|entry| Record::open(entry.file_name().to_str()?).ok()).collect();
        records.sort_by_key(|record| record.submitted_at);
        Ok(records)
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.directory.join(file)
    }

    pub fn delete(&self) -> Result<()> {
        match fs::remove_dir_all(&self.directory) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed.doing(|| format!("delete {}", self.directory.display())),
        }
    }
}
