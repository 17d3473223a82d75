//! Keeps the record here in step with a job on an edge node.
//!
//! Once the job has ended and been fetched, the node holds nothing of it, and the record is like a local job's.

use std::{
    fs::{self, File},
    io::{self, Seek},
    sync::{Arc, Mutex, OnceLock, PoisonError},
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize};

use super::{
    link::Link,
    shell::{Route, quote},
};
use crate::{
    error::{Error, IoContext, Result},
    jobs::record::Record,
};

const ASKING_PERIOD: Duration = Duration::from_millis(300);
const FETCHED: &str = "fetched";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(in crate::jobs) struct Remote {
    route: Route,
    /// The job's directory on the node.
    directory: String,
    #[serde(skip)]
    link: Arc<OnceLock<Arc<Link>>>,
    #[serde(skip)]
    seen_running: Arc<Mutex<Option<Instant>>>,
}

impl Remote {
    pub(super) fn new(route: Route, directory: String) -> Remote {
        let remote = Remote { route, directory, link: Arc::default(), seen_running: Arc::default() };
        // Holds on to the submitter's connection.
        remote.link();
        remote
    }

    pub fn destination(&self) -> &str {
        &self.route.destination
    }

    fn link(&self) -> &Link {
        self.link.get_or_init(|| Link::along(&self.route))
    }

    pub fn is_fetched(record: &Record) -> bool {
        record.path(FETCHED).exists()
    }

    /// Keeps other handles, in any process, from fetching.
    pub(super) fn lock(record: &Record) -> Result<File> {
        let lock = File::create(record.path("fetching")).and_then(|lock| lock.lock().map(|()| lock));
        lock.doing(|| format!("lock the record of the job {}", record.id))
    }

    /// Fetches what is new, and says whether the job is running.
    pub fn refresh(&self, record: &Record) -> Result<bool> {
        let mut seen_running = self.seen_running.lock().unwrap_or_else(PoisonError::into_inner);
        if seen_running.is_some_and(|time| time.elapsed() < ASKING_PERIOD) {
            return Ok(true);
        }
        let _lock = Remote::lock(record)?;
        let is_running = !Remote::is_fetched(record) && self.fetch(record)?;
        *seen_running = is_running.then(Instant::now);
        Ok(is_running)
    }

    fn fetch(&self, record: &Record) -> Result<bool> {
        let (action, directory) = (format!("fetch the job {}", record.id), quote(&self.directory));
        let report =
            String::from_utf8_lossy(&self.link().ask(&action, &format!("report {directory}"))?).into_owned();
        let (report, in_cluster) = report.split_once('\n').unwrap_or_default();
        let (state, sizes, fate, exit) = match report.split_whitespace().collect::<Vec<_>>()[..] {
            // This is not recorded: the name may lead to another machine next time.
            ["absent"] => return Ok(false),
            [state, stdout, stderr, fate, ref exit @ ..] => {
                (state, [stdout, stderr], fate, exit.first().copied())
            }
            _ => return Err(Error::Launch(format!("cannot {action}: its directory is damaged ({report})"))),
        };
        for (name, size) in ["stdout", "stderr"].into_iter().zip(sizes) {
            let file = File::options().append(true).open(record.path(name)).doing(|| action.clone())?;
            if size.parse().ok() > file.metadata().ok().map(|it| it.len()) {
                self.link()
                    .fetch(&action, &file, |have| Ok(format!("tail -c +{} {directory}/{name}", have + 1)))?;
            }
        }
        if state == "running" {
            return Ok(true);
        }
        let archive = tempfile::tempfile_in(&record.directory).doing(|| action.clone())?;
        self.link().fetch(&action, &archive, |_| {
            archive
                .set_len(0)
                .and_then(|()| (&archive).rewind())
                .map(|()| format!("pack_results {directory}"))
        })?;
        let marks = [
            ("cancel", (fate == "cancelled").then_some("")),
            ("in-cluster", Some(in_cluster).filter(|name| !name.is_empty())),
            ("exit", exit),
            (FETCHED, Some("")),
        ];
        keep_ending(record, &archive, &marks).doing(|| action.clone())?;
        self.discard();
        Ok(false)
    }

    pub fn cancel(&self, record: &Record) -> Result<()> {
        let script = format!("if cd {}; then touch cancel; fi", quote(&self.directory));
        self.link().ask(&format!("cancel the job {}", record.id), &script).map(drop)
    }

    pub(super) fn discard(&self) {
        if let Err(error) =
            self.link().ask("delete a job's files", &format!("discard {}", quote(&self.directory)))
        {
            tracing::warn!("{} is left on the edge node: {error}", self.directory);
        }
    }
}

fn keep_ending(record: &Record, mut results: &File, marks: &[(&str, Option<&str>)]) -> io::Result<()> {
    results.rewind()?;
    tar::Archive::new(io::BufReader::new(results)).unpack(record.path("results"))?;
    marks.iter().try_for_each(|(name, text)| text.map_or(Ok(()), |text| fs::write(record.path(name), text)))
}
