//! Splits the rows of the shim's `LineBlocks` into lines.

/// As in Hadoop, a line ends at `\n`, `\r\n` or `\r`. An empty block is one empty line.
pub(super) struct Lines {
    block: String,
    next_start: Option<usize>,
}

impl Lines {
    pub fn of(block: String) -> Lines {
        Lines { block, next_start: Some(0) }
    }
}

impl Iterator for Lines {
    type Item = String;

    #[inline]
    fn next(&mut self) -> Option<String> {
        let start = self.next_start?;
        let rest = &self.block[start..];
        let (line, ending) =
            rest.split_at(memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len()));
        let end = start + line.len() + if ending.starts_with("\r\n") { 2 } else { 1 };
        self.next_start = (end < self.block.len()).then_some(end);
        Some(line.to_owned())
    }
}
