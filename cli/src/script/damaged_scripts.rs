//! Whatever the text, splitting it loses no code. `SPARKBRIDGE_FUZZ_ROUNDS` makes the run longer.

use std::env;

use fastrand::Rng;

use super::{code, is_complete, statements, tokens, with_files};

/// What would mislead a splitter inside quotes, comments and commands, or damage a script outside them.
const PIECES: [&str; 24] = [
    "'", "\"", "`", "\\", "r", "/*", "/*+", "*/", "--", "\n", "\r", ";", ".", ":", " ", "é", "🙂", "\u{a0}",
    "begin ", "case ", "end ", "if ", " from ", "1",
];

fn rounds() -> u64 {
    env::var("SPARKBRIDGE_FUZZ_ROUNDS").map_or(2000, |rounds| rounds.parse().unwrap())
}

fn noise(random: &mut Rng, without: &[char]) -> String {
    let pieces = (0..random.usize(..8)).map(|_| random.choice(PIECES).unwrap());
    pieces.filter(|piece| !piece.contains(without)).collect()
}

fn any_comment(random: &mut Rng, depth: u32) -> String {
    let inner = if depth > 0 && random.bool() { any_comment(random, depth - 1) } else { String::new() };
    format!("/* {} {inner} {} */", noise(random, &['*']), noise(random, &['*']))
}

fn any_gap(random: &mut Rng) -> String {
    match random.u32(..6) {
        0 => format!(" --{} \n", noise(random, &['\n', '\r'])),
        1 => any_comment(random, 2),
        2 => "\r\n".to_owned(),
        _ => " ".to_owned(),
    }
}

fn any_value(random: &mut Rng, depth: u32) -> String {
    let quote = random.choice(['\'', '"']).unwrap();
    match random.u32(..if depth == 0 { 4 } else { 5 }) {
        0 => {
            let escaped = noise(random, &[]).replace('\\', "\\\\").replace(quote, &format!("\\{quote}"));
            format!("{quote}{escaped}{quote}")
        }
        1 => format!("r{quote}{}{quote}", noise(random, &[quote])),
        2 => format!("`{}`", noise(random, &[]).replace('`', "``")),
        3 => random.choice(["1", "naïve", "t.end", "t.begin", "/*+ broadcast(t) */ 1"]).unwrap().to_owned(),
        _ => format!("case when a then {}{}end", any_value(random, depth - 1), any_gap(random)),
    }
}

fn any_block(random: &mut Rng, depth: u32, is_inner: bool) -> String {
    let forms = [
        ("begin", "end"),
        ("main: BEGIN", "END main"),
        ("if a then", "end if"),
        ("while a do", "end /* ; */ while"),
        ("case x when 1 then", "end case"),
    ];
    let (opening, closing) = forms[random.usize(..if is_inner { forms.len() } else { 2 })];
    let part = |_| any_statement(random, depth - 1, true) + ";" + &any_gap(random);
    let body: String = (0..2).map(part).collect();
    format!("{opening} {body}{closing}")
}

fn any_statement(random: &mut Rng, depth: u32, is_inner: bool) -> String {
    match random.u32(..8) {
        0..2 if depth > 0 => any_block(random, depth, is_inner),
        2 if !is_inner => "select begin".to_owned(),
        _ => format!("select {}{}, {}", any_value(random, 2), any_gap(random), any_value(random, 0)),
    }
}

/// A script, and the line and text of each statement and command that it was joined from.
fn any_script(random: &mut Rng) -> (String, Vec<(usize, String)>) {
    let (mut script, mut parts) = (String::new(), Vec::new());
    for _ in 0..random.usize(..5) {
        script += &(any_gap(random) + random.choice(["", "", ";", "; ;"]).unwrap());
        let (text, ending) = match random.u32(..4) {
            0 => {
                let command = format!(".read {}", noise(random, &['\n', '\r']));
                (command, random.choice(["\n", "\r\n"]).unwrap().to_owned())
            }
            _ => (any_statement(random, 2, false), any_gap(random) + ";"),
        };
        parts.push((script.matches('\n').count() + 1, text.clone()));
        script += &(text + &ending);
    }
    (script, parts)
}

fn damage(random: &mut Rng, script: &mut String) {
    let start = script.floor_char_boundary(random.usize(..=script.len()));
    let length = random.choice([0, 1, 10, script.len()]).unwrap();
    script.replace_range(start..script.floor_char_boundary(start + length), &noise(random, &[]));
}

#[track_caller]
fn assert_no_code(between: &str, script: &str) {
    assert!(code(between).all(|token| token.text == ";"), "{between:?} is lost from {script:?}");
}

#[test]
fn joined_statements_come_apart_again() {
    let mut random = Rng::with_seed(3);
    for _ in 0..rounds() {
        let (script, parts) = any_script(&mut random);
        let found: Vec<_> =
            statements(&script).iter().map(|found| (found.line, found.text.to_owned())).collect();
        assert_eq!(found, parts, "in {script:?}");
        assert!(is_complete(&script), "{script:?}");
    }
}

#[test]
fn a_damaged_script_loses_no_code() {
    let (mut random, mut unended) = (Rng::with_seed(4), 0);
    for _ in 0..rounds() {
        let mut script =
            if random.u32(..4) == 0 { noise(&mut random, &[]) } else { any_script(&mut random).0 };
        (0..random.u32(1..4)).for_each(|_| damage(&mut random, &mut script));
        assert_eq!(tokens(&script).map(|token| token.text).collect::<String>(), script);

        let (found, mut covered) = (statements(&script), 0);
        for (index, statement) in found.iter().enumerate() {
            let start = statement.text.as_ptr().addr() - script.as_ptr().addr();
            assert_no_code(&script[covered..start], &script);
            covered = start + statement.text.len();
            assert_eq!(statement.line, script[..start].matches('\n').count() + 1, "in {script:?}");
            assert!(statement.ended || index == found.len() - 1, "in {script:?}");
            let alone: Vec<_> = statements(statement.text).iter().map(|alone| alone.text).collect();
            assert_eq!(alone, [statement.text], "in {script:?}");
            let (sent, files) = with_files(statement.text);
            assert!(sent == statement.text || !files.is_empty(), "in {script:?}");
        }
        assert_no_code(&script[covered..], &script);
        unended += u64::from(!is_complete(&script));
    }
    assert!((rounds() / 20..rounds() * 19 / 20).contains(&unended), "{unended} scripts were left open");
}
