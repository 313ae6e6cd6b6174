//! The types of picture, told by their bytes. A name proves nothing.

use std::borrow::Cow;

use infer::image;
use quick_xml::Reader;
use quick_xml::events::Event;

pub const MAX_PICTURE_BYTES: usize = 10 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Png,
    Jpeg,
    Gif,
    Webp,
    Avif,
    Svg,
}

impl Kind {
    /// Or why the bytes cannot be kept as a picture.
    pub fn of(bytes: &[u8]) -> Result<Self, String> {
        check_size(bytes.len() as u64)?;
        let kind = Self::binary(bytes).or_else(|| is_svg(&as_text(bytes)).then_some(Self::Svg));
        kind.ok_or_else(|| match bytes.starts_with(b"version https://git-lfs") {
            true => "it only points to a file in Git LFS".into(),
            false => "it is no PNG, JPEG, GIF, WebP, AVIF or SVG image".into(),
        })
    }

    /// Any but SVG, of any size.
    pub fn binary(bytes: &[u8]) -> Option<Self> {
        // A text may start with "GIF" too, but it has no zero byte.
        let kind = match bytes {
            _ if !bytes.contains(&0) => return None,
            _ if image::is_png(bytes) => Self::Png,
            _ if image::is_jpeg(bytes) => Self::Jpeg,
            _ if image::is_gif(bytes) => Self::Gif,
            _ if image::is_webp(bytes) => Self::Webp,
            _ if image::is_avif(bytes) => Self::Avif,
            _ => return None,
        };
        Some(kind)
    }

    /// The text of a picture that is written as one.
    pub fn text(self, bytes: &[u8]) -> Option<Cow<'_, str>> {
        (self == Self::Svg).then(|| as_text(bytes))
    }

    pub fn ending(self) -> &'static str {
        self.names().0
    }

    pub fn media_type(self) -> &'static str {
        self.names().1
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Png => ("png", "image/png"),
            Self::Jpeg => ("jpg", "image/jpeg"),
            Self::Gif => ("gif", "image/gif"),
            Self::Webp => ("webp", "image/webp"),
            Self::Avif => ("avif", "image/avif"),
            Self::Svg => ("svg", "image/svg+xml"),
        }
    }
}

pub fn check_size(bytes: u64) -> Result<(), String> {
    match bytes <= MAX_PICTURE_BYTES as u64 {
        true => Ok(()),
        false => Err(format!("a picture has at most {} MiB", MAX_PICTURE_BYTES >> 20)),
    }
}

/// XML may be in UTF-16, or in an encoding of which only the ASCII matters here.
fn as_text(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Whether it is XML whose root is `svg`.
fn is_svg(text: &str) -> bool {
    let mut reader = Reader::from_str(text);
    loop {
        match reader.read_event() {
            Ok(Event::Start(root) | Event::Empty(root)) => {
                return root.local_name().into_inner() == "svg";
            }
            Ok(Event::Decl(_) | Event::DocType(_) | Event::Comment(_) | Event::PI(_)) => {}
            Ok(Event::Text(between)) if between.trim().is_empty() => {}
            _ => return false,
        }
    }
}
