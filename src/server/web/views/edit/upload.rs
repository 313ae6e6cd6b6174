//! A picture that was chosen in the editor.

use super::form::Form;
use crate::model::api::Code;
use crate::model::picture::check_size;
use crate::server::error::Result;
use crate::server::http::multipart::ChosenFile;
use crate::server::service::RepoAccess;

/// What became of a file, by its name. A browser never fills a form in with one again.
pub enum Upload {
    Added(String),
    NotStored(String),
}

/// Stores the picture, and puts the markdown that shows it at the end of the form's text.
pub async fn add(repo: &RepoAccess, form: &mut Form, file: ChosenFile) -> Result<()> {
    let path = form.path_for_now()?;
    repo.require_edit(&path)?;
    let Some(bytes) = file.bytes else {
        return check_size(u64::MAX).map_err(|rule| Code::BodyTooLarge.error(rule));
    };
    let url = repo.add_picture(&path, &file.name, bytes).await?;
    let stem = file.name.rsplit_once('.').map_or(&*file.name, |(stem, _)| stem);
    let words = stem.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let text = form.text.trim_end_matches(['\r', '\n']);
    let gap = if text.is_empty() { "" } else { "\r\n\r\n" };
    form.text = format!("{text}{gap}![{:.200}]({url})", Vec::from_iter(words).join(" "));
    Ok(())
}
