//! Starts each side when a row first needs it, and keeps it warm for the rows that follow.

use std::{
    collections::{BTreeMap, BTreeSet},
    env,
    fs::{self, File},
    time::Instant,
};

use crate::{
    Result,
    command::WholeProcess,
    rows::{Row, START},
    setup::{Setup, here},
    side::{Kind, Server, Side, Timing},
    sources,
};

pub struct Sides<'a> {
    setup: &'a Setup,
    master: &'static str,
    /// Each with the definitions that it has run.
    running: BTreeMap<Kind, (Box<dyn Side + 'a>, BTreeSet<String>)>,
}

impl<'a> Sides<'a> {
    pub fn new(setup: &'a Setup, master: &'static str) -> Sides<'a> {
        Sides { setup, master, running: BTreeMap::new() }
    }

    /// Idle sides would only take memory, and five heaps do not fit. The tuned one also serves floors and checks.
    pub fn make_room_for(&mut self, row: &Row) {
        if row.master != self.master {
            *self = Sides::new(self.setup, row.master);
        }
        self.running.retain(|kind, _| [row.ours, Kind::Tuned].contains(kind) || row.peers.contains(kind));
    }

    pub fn run(&mut self, kind: Kind, request: &str) -> Result<Timing> {
        if request.trim() == START {
            let began = Instant::now();
            let mut server = self.server(kind, false)?;
            let answer = server.run("sql select 1")?.answer;
            return Ok(Timing { seconds: began.elapsed().as_secs_f64(), answer });
        }
        if !self.running.contains_key(&kind) {
            let side = self.start(kind)?;
            self.running.insert(kind, (side, BTreeSet::new()));
        }
        let (side, defined) = self.running.get_mut(&kind).ok_or("no such side")?;
        for statement in sources::definitions(&self.setup.root, request) {
            if defined.insert(statement.clone()) {
                side.run(&format!("define {statement}"))?;
            }
        }
        let timing = side.run(request)?;
        match request.strip_prefix("export_").and_then(|rest| rest.split_once(' ')) {
            Some((format, _)) => Ok(Timing {
                seconds: timing.seconds,
                ..self.run(Kind::Tuned, &format!("read_back {format}"))?
            }),
            None => Ok(timing),
        }
    }

    fn start(&mut self, kind: Kind) -> Result<Box<dyn Side + 'a>> {
        match kind {
            Kind::SparkSql | Kind::ColdCommand | Kind::WarmCommand => {
                return Ok(Box::new(WholeProcess::start(self.setup, kind)?));
            }
            Kind::Connect => {
                let url = self.run(Kind::Tuned, "serve_connect ")?.answer;
                let mut client = self.setup.command(self.setup.connect_client()?);
                return Ok(Box::new(Server::start(client.arg(url).stderr(self.log(kind)?))?));
            }
            Kind::Jar => drop(self.run(Kind::Library, "write_jar ")?),
            Kind::Default | Kind::Tuned | Kind::Library => {}
        }
        Ok(Box::new(self.server(kind, true)?))
    }

    fn server(&self, kind: Kind, with_hive: bool) -> Result<Server> {
        let program = match kind {
            Kind::Library => vec![env::current_exe()?],
            _ => vec![self.setup.python(), here().join("peer.py")],
        };
        let mut command = self.setup.command(&program[0]);
        command.args(&program[1..]).arg(format!("{kind:?}")).arg(self.master);
        if with_hive {
            let warehouse = self.setup.root.join(format!("warehouse-{kind:?}"));
            fs::create_dir_all(&warehouse)?;
            command.arg(warehouse);
        }
        Server::start(command.stderr(self.log(kind)?))
    }

    fn log(&self, kind: Kind) -> Result<File> {
        Ok(File::create(self.setup.root.join(format!("{kind:?}.log")))?)
    }
}
