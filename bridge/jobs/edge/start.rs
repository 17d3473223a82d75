//! Starts an application on an edge node, under the same supervisor as a local one.

use std::{env, fs, path::Path, process::Command, sync::Arc};

use super::{
    Edge, Remote,
    link::{Link, is_disconnection},
    shell::{Route, quote},
    text,
    uploads::Uploads,
};
use crate::{
    error::{Error, IoContext, Result},
    jobs::{
        command::{Site, supervised},
        record::Record,
        settings::take_properties_file,
    },
    launch::{self, Request},
    sql::{Application, interop::application::Kind},
};

const SEPARATOR: &str = "sparkbridge-survey";

/// A job whose files are on the node.
pub(super) struct Staged {
    link: Arc<Link>,
    remote: Remote,
    script: String,
}

impl Staged {
    pub fn new(edge: &Edge, mut request: Request, mut application: Application, id: &str) -> Result<Staged> {
        let own_defaults = take_properties_file(&mut request.submit_args)?;
        let origin = env::current_dir().unwrap_or_default().to_string_lossy().into_owned().into();
        let route = Route { destination: edge.destination.clone(), arguments: edge.ssh_args.clone(), origin };
        let link = Link::along(&route);

        let settle = format!("settle {}", from_home(edge.directory.as_deref().unwrap_or("~".as_ref()))?);
        let places =
            String::from_utf8_lossy(&link.ask("prepare the working directory", &settle)?).into_owned();
        let (working, root) = places.trim_end_matches('\0').split_once('\0').unwrap_or_default();
        let job = format!("{root}/jobs/{id}");
        let (mut site, limits) = survey(&link, edge, &request, &job)?;
        if let Some(defaults) = own_defaults {
            site.defaults = defaults;
        }
        check_deploy_mode(edge, &request, &application, &site)?;
        site.original = Some(application.file.clone());

        let mut uploads = Uploads::new(&link, root, &job);
        uploads.relocate(&mut request, &mut application)?;
        let working = if edge.shipped.is_empty() { working.to_owned() } else { format!("{working}/{id}") };
        if !edge.shipped.is_empty() {
            uploads.furnish(&working, &edge.shipped)?;
        }
        let (command, settings) = supervised(&request, &application, &site)?;
        let (begin, placing) = (format!("begin {} {}", quote(&job), quote(&settings)), uploads.script);
        let script = format!("{begin}\n{limits}\n{placing}{}", detached(&command, &working)?);
        Ok(Staged { remote: Remote::new(route, job), link, script })
    }

    /// The record is saved first, so that a job is never running without one.
    pub fn start(self, record: &mut Record) -> Result<()> {
        let started = self.record_and_start(record);
        match started {
            Err(Error::Io { kind, message }) if started.as_ref().is_err_and(is_disconnection) => {
                Err(Error::Io {
                    kind,
                    message: format!("{message}\nThe job {} may have started.", record.id),
                })
            }
            _ => started.inspect_err(|_| {
                self.remote.discard();
                let _ = record.delete();
            }),
        }
    }

    fn record_and_start(&self, record: &mut Record) -> Result<()> {
        let _lock = Remote::lock(record)?;
        let created =
            ["stdout", "stderr", "lock"].into_iter().try_for_each(|name| fs::write(record.path(name), ""));
        created.doing(|| format!("record the job {}", record.id))?;
        record.edge = Some(self.remote.clone());
        record.save()?;
        self.link.ask("start the job", &self.script).map(drop)
    }
}

/// The node's Spark after the profile, and the commands that bring back the profile's mask and limit.
fn survey(link: &Link, edge: &Edge, request: &Request, job: &str) -> Result<(Site, String)> {
    let report = format!(
        r#"printf '\0%s' {SEPARATOR} "umask $(umask); ulimit -Sn $(ulimit -Sn)" \
            "$(cat "$SPARK_CONF_DIR/spark-defaults.conf" 2>/dev/null)" ''"#
    );
    let script = [include_str!("survey.sh"), launch::LOAD_ENVIRONMENT, &report, launch::PRINT_ENVIRONMENT];
    let mut words = vec![quote(&script.join("\n")), "sparkbridge".to_owned()];
    for path in [&edge.profile, &request.spark_home, &request.conf_dir] {
        words.push(path.as_deref().map_or(Ok(quote("")), from_home)?);
    }
    words.push(quote(request.spark_version.as_deref().unwrap_or_default()));
    words.extend(request.is_for_ytsaurus().then(|| "spyt".to_owned()));
    let printed = link.ask("find Spark", &format!("bash -c {} </dev/null 2>&1 || :", words.join(" ")))?;
    let printed = String::from_utf8_lossy(&printed);
    let found = printed.split_once(&format!("\0{SEPARATOR}\0")).map(|(_, found)| found.splitn(3, '\0'));
    let [limits, defaults, variables] = found.into_iter().flatten().collect::<Vec<_>>()[..] else {
        return Err(Error::Launch(format!("cannot find Spark on {}: {}", edge.destination, printed.trim())));
    };
    let environment = launch::parse_environment(variables.as_bytes());
    let home = environment.get("SPARK_HOME").cloned().unwrap_or_default().into();
    Ok((
        Site { home, environment, defaults: defaults.to_owned(), directory: job.into(), original: None },
        limits.to_owned(),
    ))
}

/// A program is its own monitor in cluster mode. Other applications need the shim, which only a program can compile.
fn check_deploy_mode(edge: &Edge, request: &Request, application: &Application, site: &Site) -> Result<()> {
    let refusal = if !site.is_in_cluster_mode(request)? {
        return Ok(());
    } else if application.kind != Kind::Program || !application.file.exists() {
        "through an edge node, only a Rust program on this machine can run in cluster mode; use client mode"
    } else if !edge.shipped.is_empty() {
        "shipped files stay on the edge node, where a driver in the cluster cannot read them; use `--files`"
    } else {
        return Ok(());
    };
    Err(Error::InvalidArgument(refusal.to_owned()))
}

/// The lines that start `command` in a session of its own. Its variables are set by the shell, not by `env`.
fn detached(command: &Command, working: &str) -> Result<String> {
    let mut lines = Vec::new();
    for (name, value) in command.get_envs() {
        let name = text(name)?;
        let is_variable = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        // bash, as `sh`, will not have its options set.
        if is_variable && !["SHELLOPTS", "BASHOPTS", "UID", "EUID", "PPID"].contains(&name) {
            lines.push(match value {
                Some(value) => format!("export {name}={}", quote(text(value)?)),
                None => format!("unset {name}"),
            });
        }
    }
    let words =
        [command.get_program()].into_iter().chain(command.get_args()).map(|word| text(word).map(quote));
    lines.push(format!("cd {}\ndetach {}", quote(working), words.collect::<Result<Vec<_>>>()?.join(" ")));
    Ok(lines.join("\n"))
}

/// A word for a path on the node, where a relative one starts at the home directory.
fn from_home(path: &Path) -> Result<String> {
    let quoted = quote(text(path.strip_prefix("~").unwrap_or(path))?);
    Ok(if path.is_absolute() { quoted } else { format!("\"$HOME\"/{quoted}") })
}
