//! Cuts SQL into tokens as Spark's lexer does, as far as quoting and comments go.

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Space,
    Comment,
    Word,
    Number,
    /// In single or double quotes.
    Text,
    /// In backticks.
    Name,
    /// A quote or comment that runs to the end.
    Unclosed,
    Symbol,
}

#[derive(Debug, Clone, Copy)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn is(&self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word)
    }

    pub fn is_any(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.is(word))
    }

    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn is_code(&self) -> bool {
        !matches!(self.kind, Kind::Space | Kind::Comment)
    }
}

/// Together they are the whole text.
pub fn tokens(sql: &str) -> impl Iterator<Item = Token<'_>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let (kind, length) = next(&sql[start..])?;
        start += length;
        Some(Token { kind, text: &sql[start - length..start], start: start - length })
    })
}

/// The tokens that are neither space nor comment.
pub fn code(sql: &str) -> impl Iterator<Item = Token<'_>> {
    tokens(sql).filter(Token::is_code)
}

pub fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn next(rest: &str) -> Option<(Kind, usize)> {
    let first = rest.chars().next()?;
    let run = |belongs: fn(char) -> bool| rest.find(|next| !belongs(next)).unwrap_or(rest.len());
    let closed =
        |kind, length: Option<usize>| length.map_or((Kind::Unclosed, rest.len()), |length| (kind, length));
    Some(match rest.as_bytes() {
        [b'-', b'-', ..] => (Kind::Comment, line_comment_length(rest)),
        [b'/', b'*', ..] => closed(Kind::Comment, comment_length(rest.as_bytes())),
        [b'r' | b'R', quote @ (b'\'' | b'"'), ..] => {
            closed(Kind::Text, rest[2..].find(*quote as char).map(|end| end + 3))
        }
        [b'\'' | b'"', ..] => closed(Kind::Text, text_length(rest.as_bytes())),
        [b'`', ..] => closed(Kind::Name, rest[1..].find('`').map(|end| end + 2)),
        _ if first.is_whitespace() => (Kind::Space, run(char::is_whitespace)),
        _ if first.is_ascii_digit() => (Kind::Number, run(is_word)),
        _ if is_word(first) => (Kind::Word, run(is_word)),
        _ => (Kind::Symbol, first.len_utf8()),
    })
}

fn text_length(bytes: &[u8]) -> Option<usize> {
    let mut position = 1;
    while *bytes.get(position)? != bytes[0] {
        position += if bytes[position] == b'\\' { 2 } else { 1 };
    }
    Some(position + 1)
}

/// For Spark, a backslash at the end of the line continues the comment.
fn line_comment_length(text: &str) -> usize {
    let mut ends = text.match_indices(['\n', '\r']);
    ends.find(|(position, end)| *end == "\r" || !text[..*position].ends_with('\\'))
        .map_or(text.len(), |(position, _)| position)
}

/// Comments nest.
fn comment_length(bytes: &[u8]) -> Option<usize> {
    let (mut position, mut depth) = (2, 1);
    while depth > 0 {
        (position, depth) = match bytes.get(position..position + 2)? {
            b"/*" if bytes.get(position + 2) != Some(&b'+') => (position + 2, depth + 1),
            b"*/" => (position + 2, depth - 1),
            _ => (position + 1, depth),
        };
    }
    Some(position)
}
