//! Reads and writes settings as spark-submit takes them: in its arguments, and in properties files.

use std::{collections::BTreeMap, fmt::Write, fs};

use crate::{
    error::{IoContext, Result},
    launch::Request,
};

/// Removes an option from spark-submit's arguments, and returns its value. As there, the last one counts.
pub(super) fn take_option(arguments: &mut Vec<String>, name: &str) -> Option<String> {
    let mut last = None;
    while let Some(position) = arguments.iter().position(|word| word.split('=').next() == Some(name)) {
        last = match arguments.remove(position).split_once('=') {
            Some((_, value)) => Some(value.to_owned()),
            None => (position < arguments.len()).then(|| arguments.remove(position)),
        };
    }
    last
}

/// Splits a word that follows `--conf`, or starts with it, into all before `key`'s value and that value.
pub(super) fn split_property<'a>(word: &'a str, key: &str) -> Option<(&'a str, &'a str)> {
    let value = word.strip_prefix("--conf=").unwrap_or(word).strip_prefix(key)?.strip_prefix('=')?;
    Some(word.split_at(word.len() - value.len()))
}

/// The text of the file that `--properties-file` names. The option is removed.
pub(super) fn take_properties_file(arguments: &mut Vec<String>) -> Result<Option<String>> {
    let read = |file: String| fs::read_to_string(&file).doing(|| format!("read {file}"));
    take_option(arguments, "--properties-file").map(read).transpose()
}

/// A setting's value, from spark-submit's option for it, or else as a property.
pub(super) fn effective(request: &Request, defaults: &str, option: &str, key: &str) -> Option<String> {
    let in_arguments = take_option(&mut request.submit_args.clone(), option).or_else(|| {
        request.submit_args.iter().rev().find_map(|word| Some(split_property(word, key)?.1.to_owned()))
    });
    let in_defaults = || {
        let value = defaults
            .lines()
            .rev()
            .find_map(|line| line.trim().strip_prefix(key)?.strip_prefix([' ', '\t', '=', ':']));
        value.map(|value| value.trim_start_matches([' ', '\t', '=']).to_owned())
    };
    in_arguments.or_else(|| request.config.get(key).cloned()).or_else(in_defaults)
}

/// In the syntax of `java.util.Properties`, with everything that it could misread escaped.
pub(super) fn properties(settings: &BTreeMap<String, String>) -> String {
    let escape = |text: &str| {
        text.encode_utf16().fold(String::new(), |mut escaped, unit| {
            let _ = match u8::try_from(unit) {
                Ok(byte) if byte.is_ascii_alphanumeric() || b"._-/".contains(&byte) => {
                    write!(escaped, "{}", byte as char)
                }
                _ => write!(escaped, "\\u{unit:04x}"),
            };
            escaped
        })
    };
    settings.iter().map(|(key, value)| format!("{}={}\n", escape(key), escape(value))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn master(arguments: &str) -> Option<String> {
        let request =
            Request { submit_args: arguments.split(' ').map(str::to_owned).collect(), ..Request::default() };
        effective(
            &request,
            "spark.master.rest.enabled true\nspark.master = default\n",
            "--master",
            "spark.master",
        )
    }

    #[test]
    fn a_setting_has_the_value_that_spark_submit_would_take() {
        for (arguments, expected) in [
            ("--master first --conf spark.master=property --master=last", "last"),
            ("--conf spark.master=first --conf=spark.master=last", "last"),
            ("--conf spark.driver.extraJavaOptions=-Dspark.master=other", "default"),
        ] {
            assert_eq!(master(arguments).unwrap(), expected, "{arguments}");
        }
    }
}
