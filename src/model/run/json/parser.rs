//! A pull parser: the caller walks the outer lists of a stream, and takes their items whole.

use std::io::{self, BufRead, Read};

use super::{Json, number};

const MAX_DEPTH: usize = 128;
/// The limits of one value that is taken whole. They bound memory, whatever the stream's length.
const MAX_TEXT_BYTES: usize = 64 << 20;
const MAX_VALUES: usize = 1_000_000;

#[derive(Debug, thiserror::Error)]
pub enum ParseError {
    #[error("line {line}: {problem}")]
    Syntax { line: u64, problem: String },
    #[error(transparent)]
    Io(#[from] io::Error),
}

type Result<T> = std::result::Result<T, ParseError>;

pub struct Parser<R> {
    input: R,
    input_line: u64,
    token_line: u64,
    used: Usage,
}

/// How much of a record's limits has been used.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    text_bytes: usize,
    values: usize,
}

impl<R: BufRead> Parser<R> {
    pub fn new(input: R) -> Self {
        Self { input, input_line: 1, token_line: 1, used: Usage::default() }
    }

    /// The line of the last token that was seen.
    pub fn line(&self) -> u64 {
        self.token_line
    }

    /// The first byte of the next token.
    pub fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            match self.byte()? {
                Some(b'\n') => self.input_line += 1,
                Some(b' ' | b'\t' | b'\r') => {}
                None => return Ok(None),
                token => {
                    self.token_line = self.input_line;
                    return Ok(token);
                }
            }
            self.input.consume(1);
        }
    }

    pub fn end(&mut self) -> Result<()> {
        match self.peek()? {
            Some(_) => Err(self.expected("the end of the log")),
            None => Ok(()),
        }
    }

    /// Takes the next token if it is `token`.
    pub fn eat(&mut self, token: u8) -> Result<bool> {
        let found = self.peek()? == Some(token);
        self.input.consume(found.into());
        Ok(found)
    }

    /// Inside a list, after `index` items: whether another follows.
    pub fn has_item(&mut self, index: usize) -> Result<bool> {
        self.has_more(index, b']', "',' or ']'")
    }

    /// Inside an object, after `index` fields: the next one's key.
    pub fn key(&mut self, index: usize) -> Result<Option<String>> {
        if !self.has_more(index, b'}', "',' or '}'")? {
            return Ok(None);
        }
        if !self.eat(b'"')? {
            return Err(self.expected("a key in double quotes"));
        }
        let key = self.string()?;
        if self.eat(b':')? { Ok(Some(key)) } else { Err(self.expected("':'")) }
    }

    /// From the next token on, with its line end.
    pub fn rest_of_line(&mut self, line: &mut Vec<u8>) -> Result<()> {
        // Escapes make a line longer than its text.
        const MAX_BYTES: usize = 2 * MAX_TEXT_BYTES;
        line.clear();
        if (&mut self.input).take(MAX_BYTES as u64).read_until(b'\n', line)? == MAX_BYTES {
            return Err(self.error(format!("one record is over {} MiB", MAX_TEXT_BYTES >> 20)));
        }
        self.input_line += 1;
        Ok(())
    }

    pub fn value(&mut self) -> Result<Json> {
        self.value_within(&mut Usage::default())
    }

    /// Like [`Self::value`], for one that is held beside others: they share one record's limits.
    pub fn value_within(&mut self, used: &mut Usage) -> Result<Json> {
        self.used = *used;
        let value = self.nested(0);
        *used = self.used;
        value
    }

    fn has_more(&mut self, index: usize, close: u8, wanted: &str) -> Result<bool> {
        if self.eat(close)? {
            Ok(false)
        } else if index == 0 || self.eat(b',')? {
            Ok(true)
        } else {
            Err(self.expected(wanted))
        }
    }

    fn nested(&mut self, depth: usize) -> Result<Json> {
        self.used.values += 1;
        if depth > MAX_DEPTH {
            return Err(self.error(format!("values are nested over {MAX_DEPTH} deep")));
        } else if self.used.values > MAX_VALUES {
            return Err(self.error(format!("one record holds over {MAX_VALUES} values")));
        }
        if self.eat(b'"')? {
            self.string().map(Json::String)
        } else if self.eat(b'{')? {
            let mut fields = Vec::new();
            while let Some(key) = self.key(fields.len())? {
                fields.push((key, self.nested(depth + 1)?));
            }
            Ok(Json::Object(fields))
        } else if self.eat(b'[')? {
            let mut items = Vec::new();
            while self.has_item(items.len())? {
                items.push(self.nested(depth + 1)?);
            }
            Ok(Json::Array(items))
        } else {
            self.word()
        }
    }

    fn word(&mut self) -> Result<Json> {
        let mut word = String::new();
        while let Some(byte) = self.byte()?
            && (byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
        {
            word.push(byte.into());
            self.input.consume(1);
            self.count_text(1)?;
        }
        match word.as_str() {
            "" => Err(self.expected("a JSON value")),
            "null" => Ok(Json::Null),
            "true" => Ok(Json::Bool(true)),
            "false" => Ok(Json::Bool(false)),
            "NaN" | "Infinity" | "-Infinity" => Ok(Json::String(word)),
            _ => number::canonical(&word)
                .map(Json::Number)
                .ok_or_else(|| self.error(format!("expected a JSON value, found '{word:.12}'"))),
        }
    }

    /// The rest of a string whose opening quote has been taken.
    fn string(&mut self) -> Result<String> {
        let mut text = Vec::new();
        // Where the text ends in a placeholder for the first half of a surrogate pair.
        let mut half = None;
        loop {
            let buffer = self.input.fill_buf()?;
            let stop = memchr::memchr3(b'"', b'\\', b'\n', buffer);
            let (length, stop) = (stop.unwrap_or(buffer.len()), stop.map(|at| buffer[at]));
            text.extend_from_slice(&buffer[..length]);
            self.input.consume(length + usize::from(stop.is_some_and(|stop| stop != b'\n')));
            self.count_text(length + 1)?;
            match stop {
                Some(b'"') => break,
                Some(b'\\') => self.escape(&mut text, &mut half)?,
                None if length > 0 => {}
                _ => return Err(self.error("a string is not closed".into())),
            }
        }
        String::from_utf8(text)
            .map_err(|_| self.error("the text is not UTF-8; save the log as UTF-8".into()))
    }

    fn escape(&mut self, text: &mut Vec<u8>, half: &mut Option<(usize, u32)>) -> Result<()> {
        let plain = match self.byte()? {
            Some(same @ (b'"' | b'\\' | b'/')) => same,
            Some(b'n') => b'\n',
            Some(b't') => b'\t',
            Some(b'r') => b'\r',
            Some(b'b') => 0x08,
            Some(b'f') => 0x0c,
            Some(b'u') => return self.unicode_escape(text, half),
            _ => return Err(self.expected("an escape after the backslash")),
        };
        self.input.consume(1);
        text.push(plain);
        Ok(())
    }

    fn unicode_escape(
        &mut self,
        text: &mut Vec<u8>,
        half: &mut Option<(usize, u32)>,
    ) -> Result<()> {
        const PLACEHOLDER: char = char::REPLACEMENT_CHARACTER;
        self.input.consume(1);
        let mut code = 0;
        for _ in 0..4 {
            let digit = self.byte()?.and_then(|byte| char::from(byte).to_digit(16));
            code = code * 16 + digit.ok_or_else(|| self.expected("four hex digits after \\u"))?;
            self.input.consume(1);
        }
        if let Some((end, high)) = half.take()
            && end == text.len()
            && (0xdc00..0xe000).contains(&code)
        {
            text.truncate(end - PLACEHOLDER.len_utf8());
            code = 0x10000 + ((high - 0xd800) << 10) + (code - 0xdc00);
        }
        text.extend(char::from_u32(code).unwrap_or(PLACEHOLDER).encode_utf8(&mut [0; 4]).bytes());
        *half = (0xd800..0xdc00).contains(&code).then_some((text.len(), code));
        Ok(())
    }

    fn byte(&mut self) -> io::Result<Option<u8>> {
        Ok(self.input.fill_buf()?.first().copied())
    }

    fn count_text(&mut self, bytes: usize) -> Result<()> {
        self.used.text_bytes += bytes;
        if self.used.text_bytes > MAX_TEXT_BYTES {
            return Err(self.error(format!("one record is over {} MiB", MAX_TEXT_BYTES >> 20)));
        }
        Ok(())
    }

    #[cold]
    fn expected(&mut self, wanted: &str) -> ParseError {
        let found = match self.byte() {
            Ok(Some(byte)) if byte.is_ascii_graphic() => format!("'{}'", char::from(byte)),
            Ok(Some(byte)) => format!("the byte {byte:#04x}"),
            Ok(None) => "the end of the log".into(),
            Err(error) => return error.into(),
        };
        self.error(format!("expected {wanted}, found {found}"))
    }

    fn error(&self, problem: String) -> ParseError {
        ParseError::Syntax { line: self.token_line, problem }
    }
}
