//! Shows a frame in a notebook.

use std::fmt::Write;

use arrow::util::display::{ArrayFormatter, FormatOptions};

use super::dataframe::DataFrame;
use crate::error::Result;

const NOTEBOOK_ROWS: usize = 20;

impl DataFrame {
    /// Shows the first rows as a table in evcxr, the Rust REPL and Jupyter kernel, which calls this.
    pub fn evcxr_display(&self) {
        let shown =
            self.show_string(NOTEBOOK_ROWS as u32, Some(40)).and_then(|text| Ok((text, self.html()?)));
        match shown {
            Ok((text, html)) => {
                // Data cannot end the content early: Spark escapes newlines, and pads each line.
                println!("EVCXR_BEGIN_CONTENT text/plain\n{}\nEVCXR_END_CONTENT", text.trim_end());
                println!("EVCXR_BEGIN_CONTENT text/html\n{html}\nEVCXR_END_CONTENT");
            }
            Err(error) => eprintln!("{error}"),
        }
    }

    fn html(&self) -> Result<String> {
        let batch = self.head(NOTEBOOK_ROWS as u32 + 1)?;
        let escape = |text: &str| {
            text.replace('&', "&amp;").replace('<', "&lt;").replace('\n', "&#10;").replace('\r', "&#13;")
        };
        let options = FormatOptions::new().with_null("NULL");
        let columns = batch
            .columns()
            .iter()
            .map(|column| ArrayFormatter::try_new(column, &options))
            .collect::<Result<Vec<_>, _>>()?;
        let mut html = String::from("<table><tr>");
        html.extend(self.columns()?.iter().map(|name| format!("<th>{}</th>", escape(name))));
        for row in 0..batch.num_rows().min(NOTEBOOK_ROWS) {
            html.push_str("</tr><tr>");
            html.extend(
                columns.iter().map(|column| format!("<td>{}</td>", escape(&column.value(row).to_string()))),
            );
        }
        html.push_str("</tr></table>");
        if batch.num_rows() > NOTEBOOK_ROWS {
            let _ = write!(html, "<p>The first {NOTEBOOK_ROWS} rows.</p>");
        }
        Ok(html)
    }
}
