//! The pictures for which an import finds no file.

use std::collections::BTreeSet;

use super::reference::Reference;
use super::urls::PictureUrl;
use crate::model::link::is_external;

#[derive(Default)]
pub struct Unfound {
    /// Each URL, with the reason.
    pub missing: Vec<(String, String)>,
    /// The URLs on other hosts, of which a README may have dozens.
    pub elsewhere: BTreeSet<String>,
}

impl Unfound {
    /// What `find` makes of a URL in a page. If that is nothing, it notes why.
    pub fn unless<T>(
        &mut self,
        page: &str,
        url: &PictureUrl,
        find: impl FnOnce(&Reference) -> Option<T>,
    ) -> Option<T> {
        let (reference, url) = (url.reference(), url.text.as_str());
        let why = match reference.map(|it| (find(&it), it.keys_of_endings())) {
            Some((Some(found), _)) => return Some(found),
            Some((None, None)) => "no file of the project has that path from the page's folder",
            Some(_) => "no file has that path, and none or several of the tracked ones end in it",
            None if is_external(url.trim()) => {
                self.elsewhere.extend((!url.starts_with("data:")).then(|| url.to_owned()));
                return None;
            }
            None => "its name does not end as that of a PNG, JPEG, GIF, WebP, AVIF or SVG image",
        };
        self.missing.push((format!("{url:.200}"), format!("{page} shows it, but {why}")));
        None
    }
}
