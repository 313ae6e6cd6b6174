//! A stream of records, of which a crash may have torn any.

use std::io::BufRead;

use super::{LogError, Result};
use crate::model::run::json::{Json, ParseError, Parser};

/// How many places in a torn line are tried as the start of the record that was appended to it.
const MAX_TRIES: usize = 64;

/// Reads records that each have a line, and returns the numbers of those that are torn.
pub fn each_line(
    parser: &mut Parser<impl BufRead>,
    mut take: impl FnMut(Json) -> Result<()>,
) -> Result<Vec<u64>> {
    let (mut text, mut torn) = (Vec::new(), Vec::new());
    while parser.peek()?.is_some() {
        let number = parser.line();
        parser.rest_of_line(&mut text)?;
        let is_torn = read_line(text.trim_ascii_end(), &mut take)
            .map_err(|error| error.at(format_args!("line {number}")))?;
        torn.extend(is_torn.then_some(number));
    }
    Ok(torn)
}

/// For records that were printed over several lines. Only the last can be told to be torn.
pub fn each_record(
    parser: &mut Parser<impl BufRead>,
    mut take: impl FnMut(Json) -> Result<()>,
) -> Result<Vec<u64>> {
    while let Some(first) = parser.peek()? {
        let line = parser.line();
        match parser.value() {
            Ok(record) => take(record).map_err(|error| error.at(format_args!("line {line}")))?,
            Err(ParseError::Syntax { .. }) if first == b'{' && parser.peek()?.is_none() => {
                return Ok(vec![line]);
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(Vec::new())
}

/// Says whether it is torn.
fn read_line(line: &[u8], take: &mut impl FnMut(Json) -> Result<()>) -> Result<bool> {
    let mut parser = Parser::new(line);
    while let Some(first) = parser.peek()? {
        let problem = match parser.value() {
            Ok(record) => {
                take(record)?;
                continue;
            }
            Err(ParseError::Syntax { problem, .. }) => problem,
            Err(error) => return Err(error.into()),
        };
        // After a power cut, what was not yet on disk reads as zeros.
        let is_zeros = first == 0;
        if let Some(record) = appended_record(line).filter(|_| first == b'{' || is_zeros) {
            return take(record).map(|()| true);
        }
        let ends_early = first == b'{' && parser.peek()?.is_none();
        return if ends_early || is_zeros { Ok(true) } else { Err(LogError::new(problem)) };
    }
    Ok(false)
}

/// A writer that comes back after a crash goes on in the middle of the torn line.
fn appended_record(line: &[u8]) -> Option<Json> {
    let starts = memchr::memmem::find_iter(line, b"{\"").filter(|&at| at > 0);
    starts.take(MAX_TRIES).find_map(|at| {
        let mut parser = Parser::new(&line[at..]);
        let record = parser.value().ok().filter(|_| parser.end().is_ok())?;
        // A line may also have been torn just after an object within it.
        let has = |key| !record.get(key).is_null();
        let is_inner = line[at - 1] == b':' || line[at - 1] == b'[';
        (!is_inner || has("uuid") || has("payload")).then_some(record)
    })
}
