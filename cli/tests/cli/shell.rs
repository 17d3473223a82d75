//! The shell, through a pseudo-terminal.

use std::{
    fs::File,
    io::{Read, Write},
    sync::{Arc, Mutex},
    thread,
    time::Instant,
};

use rexpect::process::PtyProcess;

use crate::sandbox::*;

pub struct Terminal {
    process: PtyProcess,
    keyboard: File,
    screen: Arc<Mutex<vt100::Parser>>,
}

impl Terminal {
    pub fn open(sandbox: &Sandbox, arguments: &[&str]) -> Terminal {
        let mut command = sandbox.program("sh");
        command.args(["-c", r#"stty rows 70 cols 80; exec "$@""#, "sh", PROGRAM]).args(arguments);
        command.env("TERM", "xterm").stdin(std::process::Stdio::inherit());
        let process = PtyProcess::new(command).unwrap();
        let (mut display, screen) = (
            process.get_file_handle().unwrap(),
            Arc::new(Mutex::new(vt100::Parser::new(70.try_into().unwrap(), 80.try_into().unwrap(), 0))),
        );
        let shown = screen.clone();
        thread::spawn(move || {
            let mut bytes = vec![0; 1 << 16];
            while let Ok(count @ 1..) = display.read(&mut bytes) {
                let mut parser = shown.lock().unwrap();
                parser.process(&bytes[..count]);
                let (row, column) = parser.screen().cursor_position();
                for _ in bytes[..count].windows(4).filter(|sequence| sequence == b"\x1b[6n") {
                    write!(display, "\x1b[{};{}R", row + 1, column + 1).unwrap();
                }
            }
        });
        let terminal = Terminal { keyboard: process.get_file_handle().unwrap(), process, screen };
        terminal.expect_prompt();
        terminal
    }

    fn text(&self) -> String {
        self.screen.lock().unwrap().screen().contents()
    }

    /// Gives up once the screen has been still for long. The shell shows a spinner while it works.
    fn comes_to(&self, wanted: impl Fn(&str) -> bool) -> bool {
        let (mut seen, mut changed) = (String::new(), Instant::now());
        comes_true(|| {
            if std::mem::replace(&mut seen, self.text()) != seen {
                changed = Instant::now();
            }
            wanted(&seen) || changed.elapsed().as_secs() > 20
        }) && wanted(&seen)
    }

    fn press(&mut self, keys: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    #[track_caller]
    fn expect(&self, part: &str) {
        assert!(self.comes_to(|text| text.contains(part)), "expected `{part}` in:\n{}", self.text());
    }

    #[track_caller]
    fn expect_prompt(&self) {
        assert!(
            self.comes_to(|text| text.trim_end().ends_with("\nspark>")),
            "no prompt in:\n{}",
            self.text()
        );
    }

    fn clear(&mut self) {
        self.press("\x0c");
        assert!(self.comes_to(|text| text.trim() == "spark>"), "not clear:\n{}", self.text());
    }

    /// Types a line on a clear screen, and returns the screen once the prompt is back.
    pub fn run(&mut self, line: &str) -> String {
        self.clear();
        self.press(&format!("{line}\r"));
        self.expect_prompt();
        println!("{}", self.text());
        self.text()
    }
}

#[test]
fn a_session_at_the_keyboard() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "trips.csv",
        "city,miles,day\nOslo,1,2024-01-01\nOslo,3,2024-01-02\n<Rome>,8,2024-01-04\nRome,,2024-01-05\n",
    );
    let table = "trips=trips.csv?schema=city string, miles int, day date";
    let mut terminal = Terminal::open(&sandbox, &["--master", "local[2]", "--table", table]);

    let screen = terminal.run("select city, sum(miles) total\rfrom trips group by 1 order by 2 desc;");
    assert_has(
        &screen,
        &[
            "· from trips",
            "│ city   │  total │\n│ string │ bigint │",
            "│ Oslo   │      4 │",
            "3 rows\n",
            " s\n",
        ],
    );
    assert_eq!(terminal.screen.lock().unwrap().screen().cell(0, 7).unwrap().fgcolor(), vt100::Color::Idx(2));
    assert_has(
        &terminal.run("select mils from trips;"),
        &["UNRESOLVED_COLUMN", "\n  select mils from trips\n         ^"],
    );

    let wide = (0..9).map(|index| format!("repeat('漢', 30) c{index}")).collect::<Vec<_>>().join(", ");
    let screen = terminal.run(&format!("select {wide} from range(100);"));
    assert_has(&screen, &["漢…", "The first 40 rows", "4 of 9 columns", "long values cut"]);
    assert!(
        screen
            .lines()
            .filter(|line| line.starts_with('│'))
            .all(|line| unicode_width::UnicodeWidthStr::width(line) <= 80)
    );
    terminal.run(".format csv");
    assert_has(&terminal.run(r"select '\u001b[2Jgone' s;"), &["spark> select", r"\u{1b}[2Jgone"]);
    terminal.run(".format table");

    completes_and_remembers(&mut terminal);
    cancels_and_keeps_the_cache(&mut terminal);
    runs_commands(&mut terminal, &sandbox);
    terminal.press("\x04");
    assert_eq!(format!("{:?}", terminal.process.wait().unwrap()).rsplit_once(", ").unwrap().1, "0)");
    assert_has(&sandbox.read("state/sparkbridge/history"), &["select mils from trips;"]);
}

fn completes_and_remembers(terminal: &mut Terminal) {
    terminal.clear();
    terminal.press(".export tri\t");
    terminal.expect(".export trips.csv");
    terminal.press("\x15");
    for (keys, shown) in [
        ("select approx_count_d\t", "select approx_count_distinct"),
        ("(mil\t", "(miles"),
        (") from tr\t", "from trips"),
    ] {
        terminal.press(keys);
        terminal.expect(shown);
    }
    terminal.press(";\r");
    terminal.expect("1 row");
    terminal.expect_prompt();
    assert_has(&terminal.run("\x1b[A"), &["select approx_count_distinct(miles) from trips;", "1 row"]);
}

fn cancels_and_keeps_the_cache(terminal: &mut Terminal) {
    terminal.run("cache table trips;");
    terminal.clear();
    terminal.press(&format!("{ENDLESS};\r"));
    terminal.expect("0/2 tasks");
    terminal.press("\x03");
    terminal.expect("Cancelled.");
    terminal.expect_prompt();
    assert_has(&terminal.run("select count(*) from trips;"), &["4 │"]);
    assert_has(&terminal.run("explain select * from trips;"), &["Scan In-memory table trips"]);
}

fn runs_commands(terminal: &mut Terminal, sandbox: &Sandbox) {
    assert_has(&terminal.run(".tables"), &["trips"]);
    assert_has(&terminal.run(".describe trips"), &["miles    │ int"]);
    assert_has(
        &terminal.run(".summarize trips"),
        &["│ miles  │ int    │     1 │        3 │ 1 ", " 3.60555 │", "│  q75 │"],
    );
    assert_has(
        &terminal.run(".plot bar select city, miles from trips"),
        &["total miles by city", "<Rome> │███", "█ 8\n", "Rome │ 0"],
    );
    assert_has(
        &terminal.run(".plot hist select miles from trips"),
        &["3 rows (1 more are null", "\n1 │█", "\n2 │ 0", "\n8 │█"],
    );
    assert_has(&terminal.run(".plot hist select day from trips"), &["\n2024-01-01 │█", "\n2024-01-03 │ 0"]);
    assert_has(
        &terminal.run(".plot line select day, miles from trips"),
        &["mean miles by day", "2024-01-01", "2024-01-04", "\n8 │"],
    );
    assert_has(
        &terminal.run(".plot scatter select id, id * id y from range(1000000)"),
        &["999998000001 │", "⣀"],
    );
    assert_has(
        &terminal.run(".plot line select city, miles from trips"),
        &["city is neither a number nor a time"],
    );
    terminal.run(".plot bar 'by city.svg' select city from trips");
    assert_has(&sandbox.read("by city.svg"), &["<svg ", ">&lt;Rome&gt;</text>", "</svg>"]);
    terminal.run(".export out.csv select city from trips where miles = 3");
    assert_eq!(sandbox.read("out.csv"), "city\nOslo\n");

    let screen = terminal.run(".ui");
    let address = screen.lines().find_map(|line| line.strip_prefix("http://")).unwrap();
    assert!(address.starts_with("127.0.0.1:"));
    let (mut browser, mut page) = (std::net::TcpStream::connect(address).unwrap(), String::new());
    write!(browser, "GET /SQL/ HTTP/1.0\r\nHost: {address}\r\n\r\n").unwrap();
    browser.read_to_string(&mut page).unwrap();
    assert_has(&page, &["200 OK", "SQL"]);
}
