//! The URLs of the views.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::model::Sha;
use crate::model::render::short;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
const SHA_DIGITS: usize = 12;
/// In a diff, in place of the older commit.
pub const FROM_NOTHING: &str = "nothing";

/// The views of one repo.
#[derive(Clone)]
pub struct Links {
    pub repo: String,
}

impl Links {
    pub fn section(&self, name: &str) -> String {
        format!("/r/{}/{name}", self.repo).trim_end_matches('/').to_owned()
    }

    pub fn catalogue(&self, kind: &str, tag: &str) -> String {
        with_query(&self.section(""), &[("type", kind), ("tag", tag)])
    }

    pub fn commit(&self, sha: &Sha) -> String {
        self.section(&format!("commits/{}", sha.short(SHA_DIGITS)))
    }

    /// The commits and changes of those whose `field` is this.
    pub fn changes_by(&self, field: &str, value: &str) -> String {
        with_query(&self.section("changes"), &[(field, value)])
    }

    /// `part` is a section's place from 1, 0 for the text before the first, or empty for the page.
    pub fn edit(&self, path: &str, part: &str, at: Option<Sha>) -> String {
        with_query(&self.of_page("edit", path, [("at", at)]), &[("part", part)])
    }

    /// The form that does to a page what `verb` says, such as `move`.
    pub fn form(&self, verb: &str, path: &str) -> String {
        self.of_page(verb, path, [])
    }

    pub fn restore(&self, path: &str, at: &Sha) -> String {
        self.of_page("restore", path, [("at", Some(*at))])
    }

    pub fn page(&self, path: &str) -> String {
        self.of_page("pages", path, [])
    }

    pub fn version(&self, path: &str, at: &Sha) -> String {
        self.of_page("pages", path, [("at", Some(*at))])
    }

    pub fn evolution(&self, path: &str) -> String {
        self.of_page("evolution", path, [])
    }

    /// The evolution from one commit to another, both included.
    pub fn stretch(&self, path: &str, first: Option<Sha>, last: Sha) -> String {
        self.of_page("evolution", path, [("first", first), ("last", Some(last))])
    }

    /// With no `from` it starts at the version before `to`, and with no `to` it ends at the latest.
    pub fn diff(&self, path: &str, from: Option<Sha>, to: Option<Sha>) -> String {
        self.of_page("diff", path, [("from", from), ("to", to)])
    }

    /// From before the page was made, up to a commit.
    pub fn creation(&self, path: &str, to: Option<Sha>) -> String {
        with_query(&self.diff(path, None, to), &[("from", FROM_NOTHING)])
    }

    /// What one commit did to a page.
    pub fn change(&self, path: &str, commit: &Sha) -> String {
        self.diff(path, None, Some(*commit))
    }

    pub fn picture(&self, path: &str, blob: Sha) -> String {
        with_query(&self.of_page("pictures", path, []), &[("blob", blob.to_string())])
    }

    pub fn run(&self, hash: &str) -> String {
        self.section(&format!("runs/{hash}"))
    }

    fn of_page<const N: usize>(
        &self,
        view: &str,
        path: &str,
        shas: [(&str, Option<Sha>); N],
    ) -> String {
        let url = self.section(&format!("{view}/{}", utf8_percent_encode(path, RESERVED)));
        with_query(&url, &shas.map(|(name, sha)| (name, short(sha, SHA_DIGITS))))
    }
}

/// Leaves out the empty arguments.
pub fn with_query(url: &str, arguments: &[(&str, impl AsRef<str>)]) -> String {
    let mut url = url.to_owned();
    for (name, value) in arguments.iter().filter(|(_, value)| !value.as_ref().is_empty()) {
        let separator = if url.contains('?') { '&' } else { '?' };
        url += &format!("{separator}{name}={}", utf8_percent_encode(value.as_ref(), RESERVED));
    }
    url
}

pub fn sign_in(next: &str) -> String {
    with_query("/sign-in", &[("next", if next == "/" { "" } else { next })])
}

/// `next` if it is a path on this server. Browsers read `\` as `/`, and skip tabs and line ends.
pub fn local(next: &str) -> &str {
    let is_plain = next.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    if is_plain && next.starts_with('/') && !next.starts_with("//") { next } else { "/" }
}

/// With `afresh`, the provider asks who is there, though it may know.
pub fn single_sign_on(next: &str, afresh: bool) -> String {
    with_query("/sign-in/oidc", &[("next", next), ("afresh", if afresh { "true" } else { "" })])
}

pub fn device(code: &str) -> String {
    with_query("/device", &[("code", code)])
}

/// `query` is an OAuth client's.
pub fn consent(query: &str) -> String {
    local(&format!("/oauth/authorize?{query}")).to_owned()
}
