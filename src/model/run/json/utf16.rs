//! Logs as Windows saves them: with a byte order mark, or in UTF-16.

use std::io::{self, BufRead, BufReader, Cursor, Read};

const BUFFER_BYTES: usize = 256 << 10;

/// The input in UTF-8, without a byte order mark.
pub fn decoded<'r>(mut input: impl Read + 'r) -> io::Result<impl BufRead + 'r> {
    let mut start = Vec::new();
    input.by_ref().take(3).read_to_end(&mut start)?;
    let (mark, unit): (usize, Option<Unit>) = match start[..] {
        [0xef, 0xbb, 0xbf] => (3, None),
        [0xff, 0xfe, ..] => (2, Some(u16::from_le_bytes)),
        [0xfe, 0xff, ..] => (2, Some(u16::from_be_bytes)),
        [b'{' | b'[', 0, ..] => (0, Some(u16::from_le_bytes)),
        [0, b'{' | b'[', ..] => (0, Some(u16::from_be_bytes)),
        _ => (0, None),
    };
    let input = Cursor::new(start.split_off(mark)).chain(input);
    let text: Box<dyn Read> = match unit {
        Some(unit) => Box::new(Utf16 { input, unit, raw: Vec::new(), text: Cursor::default() }),
        None => Box::new(input),
    };
    Ok(BufReader::with_capacity(BUFFER_BYTES, text))
}

type Unit = fn([u8; 2]) -> u16;

struct Utf16<R> {
    input: R,
    unit: Unit,
    /// Read, but not a whole character yet.
    raw: Vec<u8>,
    text: Cursor<String>,
}

impl<R: Read> Read for Utf16<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.text.fill_buf()?.is_empty() {
            self.input.by_ref().take(BUFFER_BYTES as u64).read_to_end(&mut self.raw)?;
            let mut units: Vec<u16> =
                self.raw.as_chunks().0.iter().map(|&pair| (self.unit)(pair)).collect();
            units.pop_if(|last| (0xd800..0xdc00).contains(last));
            self.raw.drain(..units.len() * 2);
            self.text = Cursor::new(String::from_utf16_lossy(&units));
        }
        self.text.read(out)
    }
}
