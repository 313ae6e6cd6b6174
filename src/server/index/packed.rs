//! Text is most of the index, so it is stored deflated.
//!
//! A current passage is packed by itself, since it is deleted by itself. What a revision removed stays
//! for as long as its repo, so it is packed in blocks. There its page's names, and a section that is also
//! a passage, cost next to nothing the second time.

use std::cell::RefCell;
use std::io::Read;

use flate2::bufread::DeflateDecoder;
use flate2::{Compress, Compression, FlushCompress, Status};

use crate::model::search::{Passage, SearchableText};

/// A search unpacks a block for each candidate, so a new part starts a new block past this length.
const BLOCK_BYTES: usize = 8 << 10;
/// How far deflate looks back. Only a single text makes a block longer.
const WINDOW_BYTES: usize = 32 << 10;

/// What most passages fit in, and what nearly all do.
const USUAL_BYTES: usize = 2 << 10;
const PASSAGE_BYTES: usize = 4 << 10;

/// One of these follows each field. No UTF-8 has either.
const END: u8 = 0xff;
const ABSENT: u8 = 0xfe;

thread_local! {
    /// Making one takes longer than packing a passage.
    static DEFLATER: RefCell<Compress> = RefCell::new(Compress::new(Compression::new(3), false));
}

/// Where a text is among a revision's [`Blocks`].
#[derive(Clone, Copy)]
pub struct Spot {
    pub block: usize,
    pub start: u32,
}

impl Spot {
    /// The same, among blocks of which this many come before its revision's.
    pub fn after(self, blocks: usize) -> Self {
        Self { block: blocks + self.block, ..self }
    }
}

/// The text that one revision removed, while it is being packed.
#[derive(Default)]
pub struct Blocks {
    closed: Vec<Vec<u8>>,
    open: Vec<u8>,
}

impl Blocks {
    /// What is added next has little in common with what was added last.
    pub fn begin_part(&mut self) {
        if self.open.len() >= BLOCK_BYTES {
            self.close();
        }
    }

    pub fn add_passage(&mut self, passage: &Passage) -> Spot {
        self.add(&passage_bytes(passage))
    }

    pub fn add_text(&mut self, text: &str) -> Spot {
        self.add(&joined([Some(text)]))
    }

    pub fn finish(mut self) -> Vec<Vec<u8>> {
        self.close();
        self.closed
    }

    fn add(&mut self, bytes: &[u8]) -> Spot {
        if self.open.len() + bytes.len() > WINDOW_BYTES {
            self.close();
        }
        let spot = Spot { block: self.closed.len(), start: self.open.len() as u32 };
        self.open.extend(bytes);
        spot
    }

    fn close(&mut self) {
        self.closed.extend((!self.open.is_empty()).then(|| deflate(&self.open)));
        self.open.clear();
    }
}

/// All but `is_first`, which its row has.
pub fn pack(passage: &Passage) -> Vec<u8> {
    deflate(&passage_bytes(passage))
}

fn passage_bytes(Passage { part, vanished }: &Passage) -> Vec<u8> {
    let SearchableText { names, title, heading, subsection, is_first: _, place, text } = part;
    let [names, heading, place, text, vanished] =
        [names, heading, place, text, vanished].map(|field| Some(field.as_str()));
    joined([names, title.as_deref(), heading, subsection.as_deref(), place, text, vanished])
}

fn joined<const N: usize>(fields: [Option<&str>; N]) -> Vec<u8> {
    let mut bytes =
        Vec::with_capacity(N + fields.iter().flatten().map(|it| it.len()).sum::<usize>());
    for field in fields {
        bytes.extend(field.unwrap_or_default().as_bytes());
        bytes.push(if field.is_some() { END } else { ABSENT });
    }
    bytes
}

fn deflate(bytes: &[u8]) -> Vec<u8> {
    DEFLATER.with_borrow_mut(|deflater| {
        deflater.reset();
        let mut packed = Vec::new();
        loop {
            packed.reserve(64 + bytes.len() / 2);
            let rest = &bytes[deflater.total_in() as usize..];
            let status = deflater.compress_vec(rest, &mut packed, FlushCompress::Finish);
            if status.expect("any bytes can be deflated") == Status::StreamEnd {
                return packed;
            }
        }
    })
}

/// A passage or a block, inflated.
#[derive(Hash)]
pub struct Unpacked(Vec<u8>);

impl Unpacked {
    pub fn of(packed: &[u8]) -> sqlx::Result<Self> {
        let mut bytes = Vec::with_capacity(512 + 4 * packed.len());
        DeflateDecoder::new(packed).read_to_end(&mut bytes).map_err(sqlx::Error::decode)?;
        Ok(Self(bytes))
    }

    /// Inflates little more of a block than the passage at `start` needs.
    pub fn passage(packed: &[u8], start: u32, is_first: bool) -> sqlx::Result<Passage> {
        let (mut rest, mut wanted) = (DeflateDecoder::new(packed), start as usize + USUAL_BYTES);
        let mut so_far = Self(Vec::with_capacity(4 * packed.len()));
        let [names, title, heading, subsection, place, text, vanished] = loop {
            let read = (&mut rest).take(wanted as u64).read_to_end(&mut so_far.0);
            let is_all = read.map_err(sqlx::Error::decode)? < wanted;
            match so_far.fields(start) {
                Err(_) if !is_all => wanted = PASSAGE_BYTES,
                fields => break fields?,
            }
        };
        let [names, heading, place, text, vanished] =
            [names, heading, place, text, vanished].map(Option::unwrap_or_default);
        let part = SearchableText { names, title, heading, subsection, is_first, place, text };
        Ok(Passage { part, vanished })
    }

    pub fn text(&self, start: u32) -> sqlx::Result<String> {
        self.fields(start).map(|[text]| text.unwrap_or_default())
    }

    fn fields<const N: usize>(&self, start: u32) -> sqlx::Result<[Option<String>; N]> {
        let mut rest = self.0.get(start as usize..).unwrap_or_default();
        let mut fields = [const { None }; N];
        for field in &mut fields {
            let end = memchr::memchr2(END, ABSENT, rest);
            let end = end.ok_or_else(|| sqlx::Error::Decode("a text is cut short".into()))?;
            let text = str::from_utf8(&rest[..end]).map_err(sqlx::Error::decode)?;
            *field = (rest[end] == END).then(|| text.to_owned());
            rest = &rest[end + 1..];
        }
        Ok(fields)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    type Seed = (String, [Option<String>; 2], usize);

    fn seeds() -> impl Strategy<Value = Vec<Seed>> {
        let names = proptest::array::uniform2(proptest::option::of(".{0,2}"));
        proptest::collection::vec(("(?s).{0,40}", names, 0..2000_usize), 1..8)
    }

    fn passage_of((words, [title, subsection], times): Seed) -> Passage {
        let (names, heading) = (words.to_lowercase(), words.to_uppercase());
        let (text, place, is_first) = (words.repeat(times), times.to_string(), times % 2 == 0);
        let part = SearchableText { names, title, heading, subsection, is_first, place, text };
        Passage { part, vanished: words }
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(32))]
        #[test]
        fn what_is_packed_comes_back(seeds in seeds()) {
            let passages = Vec::from_iter(seeds.into_iter().map(passage_of));
            let (mut blocks, mut spots) = (Blocks::default(), Vec::new());
            for passage in &passages {
                blocks.begin_part();
                spots.push([blocks.add_passage(passage), blocks.add_text(&passage.part.text)]);
            }
            let blocks = blocks.finish();
            let block = |spot: Spot| Unpacked::of(&blocks[spot.block]).unwrap();
            for (passage, [spot, text]) in passages.iter().zip(spots) {
                for (packed, start) in [(&pack(passage), 0), (&blocks[spot.block], spot.start)] {
                    let back = Unpacked::passage(packed, start, passage.part.is_first)?;
                    prop_assert!(back.part == passage.part && back.vanished == passage.vanished);
                }
                prop_assert_eq!(&block(text).text(text.start)?, &passage.part.text);
            }
        }
    }

    #[test]
    fn damage_is_an_error_and_never_an_empty_text() {
        let packed = deflate(&joined([Some("one field")]));
        for (bytes, start) in [(&packed[..4], 0), (&[][..], 0), (&[0xff; 9][..], 0), (&packed, 99)]
        {
            assert!(Unpacked::of(bytes).and_then(|it| it.text(start)).is_err());
        }
        assert!(Unpacked::passage(&packed, 0, false).is_err());
    }
}
