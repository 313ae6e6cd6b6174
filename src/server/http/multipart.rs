//! A form that may have a file in it, as a browser sends one.

use std::convert::Infallible;

use futures_util::{FutureExt, stream};
use multer::Multipart;

use crate::model::api::Code;
use crate::server::error::Result;

const MAX_FIELDS: usize = 32;

#[derive(Default)]
pub struct Parts {
    pub fields: Vec<(String, String)>,
    pub file: Option<ChosenFile>,
}

pub struct ChosenFile {
    pub name: String,
    /// `None` if it was too large to keep.
    pub bytes: Option<Vec<u8>>,
}

/// A body that is not whole may end inside its file, which a form must therefore have last.
pub fn parse(body: Vec<u8>, boundary: &str, is_whole: bool) -> Result<Parts> {
    let multipart = Multipart::new(stream::iter([Ok::<_, Infallible>(body)]), boundary);
    // All of it is in memory, so nothing waits.
    let parts = read(multipart, is_whole).now_or_never();
    parts.unwrap_or(Err(multer::Error::IncompleteStream)).map_err(|error| match is_whole {
        true => Code::InvalidForm.error(format!("invalid form: {error:.200}")),
        false => Code::BodyTooLarge.error("the form's text is too long"),
    })
}

async fn read(mut multipart: Multipart<'_>, is_whole: bool) -> multer::Result<Parts> {
    let mut parts = Parts::default();
    for _ in 0..MAX_FIELDS {
        let Some(field) = multipart.next_field().await? else { return Ok(parts) };
        let name = field.name().unwrap_or_default().to_owned();
        match (field.file_name().map(str::to_owned), field.bytes().await) {
            (None, text) => parts.fields.push((name, String::from_utf8_lossy(&text?).into())),
            (Some(name), _) if !is_whole => {
                return Ok(Parts { file: Some(ChosenFile { name, bytes: None }), ..parts });
            }
            // This is how a browser says that no file was chosen.
            (Some(name), Ok(bytes)) if name.is_empty() && bytes.is_empty() => {}
            (Some(name), bytes) => {
                parts.file = Some(ChosenFile { name, bytes: Some(bytes?.into()) })
            }
        }
    }
    Err(multer::Error::StreamReadFailed("it has too many fields".into()))
}
