//! Splits a script at the semicolons that end statements.

use super::lexer::{Kind, Token, tokens};

#[derive(Debug, PartialEq)]
pub struct Statement<'a> {
    pub text: &'a str,
    /// Where it starts, counting from 1.
    pub line: usize,
    ended: bool,
}

/// A command, which starts with a dot, ends with its line instead.
pub fn statements(script: &str) -> Vec<Statement<'_>> {
    let code_from = |offset: usize| -> Vec<_> {
        let code = tokens(&script[offset..]).filter(Token::is_code);
        code.map(|token| Token { start: token.start + offset, ..token }).collect()
    };
    let (mut found, mut code, mut next, mut line, mut counted) = (Vec::new(), code_from(0), 0, 1, 0);
    while let Some(first) = code.get(next).copied() {
        line += script[counted..first.start].matches('\n').count();
        counted = first.start;
        if first.text == "." {
            let text = script[first.start..].lines().next().unwrap_or_default();
            found.push(Statement { text, line, ended: true });
            // A path such as `data/*.csv` is no SQL, and would open a comment.
            (code, next) = (code_from(first.start + text.len()), 0);
            continue;
        }
        let (rest, length) = (&code[next..], statement_length(&code[next..]));
        if let Some(last) = rest[..length].last() {
            let text = &script[first.start..last.start + last.text.len()];
            found.push(Statement { text, line, ended: length < rest.len() });
        }
        next += length + 1;
    }
    found
}

/// Whether the shell should run it, rather than wait for more lines.
pub fn is_complete(input: &str) -> bool {
    statements(input).last().is_none_or(|last| last.ended || ["exit", "quit"].contains(&last.text))
}

/// The number of tokens before the semicolon. Those inside `BEGIN ... END` do not count.
fn statement_length(code: &[Token]) -> usize {
    let word = |index: usize, words: &[&str]| {
        code.get(index).is_some_and(|token| words.iter().any(|word| token.is(word)))
    };
    let is_compound = word(0, &["begin"]) || (word(1, &[":"]) && word(2, &["begin"]));
    let mut depth = 0_usize;
    for (index, token) in code.iter().enumerate() {
        let follows = |words| index > 0 && word(index - 1, words);
        if token.text == ";" && depth == 0 {
            return index;
        } else if !is_compound || token.kind != Kind::Word || follows(&["."]) {
        } else if word(index, &["begin", "case"]) && !follows(&["end"]) {
            depth += 1;
        } else if token.is("end") && !word(index + 1, &["if", "while", "loop", "repeat", "for"]) {
            depth = depth.saturating_sub(1);
        }
    }
    code.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    const WHOLE: [&str; 7] = [
        "select ';' as `a;``b`",
        "select \"\\\";\", 'é\\\\'",
        "select r'\\' /* ; /* ; */ ; */ , 1",
        "select /*+ broadcast(t) */ 1 -- it's;\n+ 1",
        "select case when begin then 1 end",
        "begin if a then select case when b then 1 end; end if; l: begin select t.end; end l; end",
        "main: BEGIN case x when 1 then select 1; end case; END main",
    ];

    #[test]
    fn any_sequence_of_statements_comes_apart_again() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..300 {
            let (mut script, mut expected) = (String::new(), Vec::new());
            for _ in 0..random.usize(0..6) {
                script += random.choice(["", "\r\n", " ;; ", "-- ';\n", "/* \n\"; */"]).unwrap();
                let text = random.choice(WHOLE).unwrap();
                expected.push(Statement { text, line: script.matches('\n').count() + 1, ended: true });
                script = format!("{script}{text};");
            }
            assert_eq!(statements(&script), expected);
        }
    }

    #[test]
    fn any_text_is_covered_by_its_tokens() {
        let mut random = fastrand::Rng::with_seed(4);
        let pieces =
            ["'", "\"", "`", "\\", "r", "/*", "*/", "--", "\n", ";", "é", "🙂", "begin ", "end ", "1"];
        for _ in 0..5000 {
            let text: String = (0..random.usize(0..12)).map(|_| random.choice(pieces).unwrap()).collect();
            assert_eq!(tokens(&text).map(|token| token.text).collect::<String>(), text);
            assert!(statements(&text).iter().all(|statement| text.contains(statement.text)));
        }
    }

    #[test]
    fn a_command_ends_with_its_line() {
        let found = statements("select 1; .table t data/*.csv\r\nselect t\n.x;");
        let found: Vec<_> = found.iter().map(|statement| (statement.line, statement.text)).collect();
        assert_eq!(found, [(1, "select 1"), (1, ".table t data/*.csv"), (2, "select t\n.x")]);
    }

    #[test]
    fn input_is_complete_at_a_semicolon_outside_quotes_and_blocks() {
        assert!(["", "select 1; -- done", "begin select 1; end;"].into_iter().all(is_complete));
        assert!(!["select 1", "select ';", "select 1; /* ;", "begin select 1;"].into_iter().any(is_complete));
    }
}
