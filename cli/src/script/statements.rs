//! Splits a script at the semicolons that end statements.

use super::lexer::{Token, code};

#[derive(Debug, PartialEq)]
pub struct Statement<'a> {
    pub text: &'a str,
    /// Where it starts, counting from 1.
    pub line: usize,
    pub(super) ended: bool,
}

/// A command, which starts with a dot, ends with its line instead.
pub fn statements(script: &str) -> Vec<Statement<'_>> {
    let (mut found, mut rest, mut line) = (Vec::new(), script, 1);
    // One statement at a time: a command is no SQL, and a path such as `data/*.csv` in it would open a comment.
    while let Some(first) = code(rest).next() {
        let source = &rest[first.start..];
        let (text, end) = if first.text == "." { first_command(source) } else { first_statement(source) };
        let (taken, after) = source.split_at(end.unwrap_or(source.len()));
        line += rest[..first.start].matches('\n').count();
        if !text.is_empty() {
            found.push(Statement { text, line, ended: end.is_some() });
        }
        line += taken.matches('\n').count();
        rest = after;
    }
    found
}

/// Whether the shell should run it, rather than wait for more lines.
pub fn is_complete(input: &str) -> bool {
    statements(input).last().is_none_or(|last| last.ended || ["exit", "quit"].contains(&last.text))
}

/// Its text, and where what follows it starts.
fn first_command(source: &str) -> (&str, Option<usize>) {
    let text = source.lines().next().unwrap_or_default();
    (text, Some(text.len()))
}

/// Its text, and where what follows its semicolon starts. Semicolons inside `BEGIN ... END` do not count.
fn first_statement(source: &str) -> (&str, Option<usize>) {
    let (mut seen, mut counted, mut depth, mut end) = (Vec::new(), 0, 0, None);
    for token in code(source) {
        if token.text == ";" {
            if is_compound(&seen) {
                (depth, counted) = (depth_after(&seen[counted..], depth), seen.len());
            }
            if depth == 0 {
                end = Some(token.end());
                break;
            }
        }
        seen.push(token);
    }
    (&source[..seen.last().map_or(0, Token::end)], end)
}

fn is_compound(code: &[Token]) -> bool {
    matches!(code, [first, ..] if first.is("begin"))
        || matches!(code, [_label, colon, next, ..] if colon.is(":") && next.is("begin"))
}

/// How many `BEGIN` and `CASE` are open after `code`, when `depth` were before it.
fn depth_after(code: &[Token], mut depth: usize) -> usize {
    for (index, token) in code.iter().enumerate() {
        let follows = |word| index > 0 && code[index - 1].is(word);
        let precedes = |words| code.get(index + 1).is_some_and(|next| next.is_any(words));
        if follows(".") {
            continue;
        }
        if token.is_any(&["begin", "case"]) && !follows("end") {
            depth += 1;
        } else if token.is("end") && !precedes(&["if", "while", "loop", "repeat", "for"]) {
            depth = depth.saturating_sub(1);
        }
    }
    depth
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Reading the rest of the script again for each command, or for each part of a block, would take hours.
    #[test]
    fn long_scripts_are_read_once() {
        let commands = ";.table t /*.csv\nselect 1;\n".repeat(50_000);
        let found = statements(&commands);
        assert_eq!((found.len(), found.last().unwrap().line), (100_000, 100_000));
        assert_eq!(statements(&format!("begin {} end;", "select 1;".repeat(50_000))).len(), 1);
    }

    #[test]
    fn a_backslash_continues_a_comment() {
        let found = statements("select 1 -- first \\\n; drop table t\n; select 2");
        assert_eq!((found.len(), found[1].text), (2, "select 2"));
    }

    #[test]
    fn a_carriage_return_ends_a_comment() {
        assert_eq!(statements("-- first\rselect 1;")[0].text, "select 1");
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
