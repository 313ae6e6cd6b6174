//! As much of the web view as renders a page's text.

#[path = "../../../src/server/web/escape.rs"]
pub mod escape;
#[path = "../../../src/server/web/markdown/tests/harmless.rs"]
pub mod harmless;
#[path = "../../../src/server/web/links.rs"]
pub mod links;
#[path = "../../../src/server/web/markdown/mod.rs"]
pub mod markdown;

#[path = "../../../src/server/web/ornaments/colour.rs"]
mod colour;

/// In place of the server's, with no threads and no cache, so that an input always runs alike.
/// It draws nothing: a drawing reaches a page only as base64, and the server survives its panics.
pub mod ornaments {
    pub enum Missing {
        Failed,
        TooLarge,
        Late,
    }

    pub struct Ornaments;

    impl Ornaments {
        pub fn for_one_view() -> Self {
            Self
        }

        pub fn coloured(&mut self, language: &str, code: &str) -> Option<String> {
            super::colour::coloured(language, code, || false)
        }

        pub fn drawn(&mut self, _source: &str) -> Result<String, Missing> {
            Err(Missing::Failed)
        }
    }
}
