#[path = "../../src/model/mod.rs"]
pub mod model;
pub mod server {
    pub mod web;

    /// All that rendering takes from the service.
    pub mod service {
        use crate::model::{api::Picture, picture::Reference};

        pub type ShownPictures = std::collections::HashMap<Reference, Picture>;
    }
}

/// An input as several texts, parted by the byte 0xFF, which UTF-8 never has.
pub fn texts<const N: usize>(input: &[u8]) -> [String; N] {
    let mut parts = input.splitn(N, |&byte| byte == 0xff);
    std::array::from_fn(|_| String::from_utf8_lossy(parts.next().unwrap_or_default()).into_owned())
}
