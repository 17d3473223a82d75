//! An error as a person wants to read it: the cause, and where in the statement it is.

use serde::{Deserialize, Serialize};
use unicode_width::UnicodeWidthStr;

use crate::script::tokens;

const QUOTED_CHARACTERS: usize = 120;

#[derive(Debug, Serialize, Deserialize)]
pub struct Failure {
    message: String,
    /// The line from 1, and the character from 0.
    position: Option<(usize, usize)>,
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Failure {
        let Some(spark) = error.downcast_ref::<sparkbridge::Error>().and_then(sparkbridge::Error::as_spark)
        else {
            return Failure { message: format!("{error:#}"), position: None };
        };
        let is_wrapper = |message: &&str| {
            message.starts_with("Job aborted") || message.starts_with("Exception thrown in await")
        };
        let messages: Vec<_> = spark.chain().map(|link| link.message()).skip_while(is_wrapper).collect();
        let mut failure = Failure::parse(messages.first().unwrap_or(&spark.message()));
        // Spark wraps the cause of a file that it cannot read or write.
        if let [_, .., root] = messages[..] {
            let root = Failure::parse(root).message;
            if !failure.message.contains(&root) {
                failure.message = format!("{}\n{root}", failure.message);
            }
        }
        failure
    }
}

impl Failure {
    /// Spark gives the position in one of three ways, and then its own quotation or the whole plan.
    fn parse(text: &str) -> Failure {
        let ways = [
            ("\n== SQL (line ", ", position ", 1),
            ("\n== SQL(line ", ", position ", 1),
            ("(line ", ", pos ", 0),
            ("; line ", " pos ", 0),
        ];
        let found = ways.into_iter().find_map(|(opening, middle, first)| {
            let (message, rest) = text.split_once(opening)?;
            let (line, rest) = rest.split_once(middle)?;
            let column: usize = rest.split(|next: char| !next.is_ascii_digit()).next()?.parse().ok()?;
            Some((message, (line.parse().ok()?, column.saturating_sub(first))))
        });
        let message = found.map_or(text, |(message, _)| message);
        let message = [";\n", "\n== SQL"]
            .into_iter()
            .fold(message, |message, end| message.split(end).next().unwrap_or(message));
        // The error's class is in front already.
        let message = message.split_once(" SQLSTATE: ").map_or(message.to_owned(), |(before, code)| {
            before.to_owned() + code.trim_start_matches(|next: char| next.is_ascii_alphanumeric())
        });
        Failure { message: message.trim().to_owned(), position: found.map(|(_, position)| position) }
    }

    /// The line of the statement that it is on, from 1.
    pub fn line(&self) -> usize {
        self.position.map_or(1, |(line, _)| line.max(1))
    }

    /// Moves the position from `sent` to the statement that the user typed, whose paths were shorter.
    pub fn place_in(mut self, typed: &str, sent: &str) -> Failure {
        let index = self.line() - 1;
        if let (Some((_, column)), Some(typed), Some(sent)) =
            (&mut self.position, typed.lines().nth(index), sent.lines().nth(index))
        {
            let offset = sent.char_indices().nth(*column).map_or(sent.len(), |(offset, _)| offset);
            let mut pairs = tokens(sent).zip(tokens(typed));
            *column = match pairs.find(|(sent, _)| offset < sent.end()) {
                Some((sent, token)) if sent.text != token.text => typed[..token.start].chars().count(),
                Some((sent, token)) => typed[..token.start + offset - sent.start].chars().count(),
                None => typed.chars().count(),
            };
        }
        self
    }

    /// The message, and the statement's line with a caret, cut so that it does not wrap.
    pub fn show(&self, statement: &str, width: usize) -> String {
        let room = width.saturating_sub(3).min(QUOTED_CHARACTERS);
        let quoted = self.position.and_then(|(_, column)| {
            let line: Vec<_> = statement.lines().nth(self.line() - 1)?.replace('\t', " ").chars().collect();
            let (before, after) = line.split_at_checked(column)?;
            let leading = column.min(room - after.len().min(room / 2));
            let before: String = before[column - leading..].iter().collect();
            let after: String = after.iter().take(room - leading).collect();
            Some(format!("\n  {before}{after}\n  {}^", " ".repeat(before.width())))
        });
        format!("{}{}", self.message, quoted.unwrap_or_default())
    }
}
