//! The page as saving the form would leave it.

use std::borrow::Cow;

use super::form::{Form, excerpt};
use crate::model::PagePath;
use crate::model::diff::line_diff;
use crate::model::lines::with_lf;
use crate::model::page::Page;
use crate::server::blocking;
use crate::server::error::Result;
use crate::server::service::RepoAccess;
use crate::server::web::article::Article;
use crate::server::web::links::Links;
use crate::server::web::markdown::{Removed, Targets};
use crate::server::web::patch::{Allowance, Patch};
use crate::server::web::views::page::link_targets;

/// For `preview.html`.
pub struct Preview {
    pub article: Article,
    /// What the person has changed in the box.
    pub patch: Patch,
    /// Leads to the section that is being edited, if one is.
    pub fragment: String,
}

impl Preview {
    /// `old_page` is the text that the form began from.
    pub async fn of(
        repo: &RepoAccess,
        to: Links,
        form: Form,
        old_page: String,
        path: PagePath,
        text: String,
        fragment: String,
    ) -> Result<Self> {
        let (from, targets) =
            repo.read(async |view| link_targets(&view, &path, text.clone(), None).await).await?;
        blocking::read(move || {
            let targets = Targets {
                links: &to,
                from: &from,
                pages: targets.resolver(),
                pictures: &targets.pictures,
            };
            let mut article = Article::new(&Page::parse(&text), &targets, &Removed::default());
            for part in &mut article.parts {
                part.heading_html = opening_new_tabs(&part.heading_html);
                part.html = opening_new_tabs(&part.html);
            }
            let [old, typed] =
                [excerpt(&old_page, form.part)?.text(), form.text.trim_end()].map(with_lf);
            let patch = Patch::new(&line_diff(&old, &typed), &mut Allowance::default());
            Ok(Self { article, patch, fragment })
        })
        .await
    }
}

/// A browser may be unable to come back to the form, so only a link within the page stays in its tab.
fn opening_new_tabs(html: &str) -> String {
    let mut pieces = html.split("<a ");
    let head = pieces.next().map(Cow::from);
    let links = pieces.map(|rest| {
        let is_within = rest.split('>').next().is_some_and(|tag| tag.contains("href=\"#"));
        format!("<a {}{rest}", if is_within { "" } else { "target=\"_blank\" " }).into()
    });
    head.into_iter().chain(links).collect()
}
