//! Shorthands for concept pages, and a team that shares one.

use crate::support::Server;
use crate::workspace::Workspace;

pub const BILLING: &str = "---\n# reviewed by finance\nslug: billing\nowner: {team: pay}\ntags: [money]\n---\n\
    ## Decision\nBill monthly.\n\n## Retries\nThree tries.\n\n## Notes\n- first\n";

pub fn path(slug: &str) -> String {
    format!("wiki/concepts/{slug}.md")
}

pub fn file(slug: &str) -> String {
    format!(".contexo/{}", path(slug))
}

/// A server, and the checkouts of Ann and Bo, both with the page `billing`.
pub fn team() -> (Server, Workspace, Workspace) {
    let server = Server::start();
    let (ann, bo) = (Workspace::of(&server, "ann"), Workspace::of(&server, "bo"));
    ann.put("billing", BILLING).push();
    bo.pull();
    (server, ann, bo)
}

impl Workspace {
    pub fn put(&self, slug: &str, content: impl AsRef<[u8]>) -> &Self {
        self.write(&file(slug), content);
        self
    }

    #[track_caller]
    pub fn page(&self, slug: &str) -> String {
        self.read(&file(slug))
    }

    #[track_caller]
    pub fn edit(&self, slug: &str, old: &str, new: &str) -> &Self {
        let text = self.page(slug);
        assert!(text.contains(old), "{old:?} is not in\n{text}");
        self.put(slug, text.replacen(old, new, 1))
    }

    #[track_caller]
    pub fn push(&self) -> String {
        self.ok(&["push", "-y"])
    }

    #[track_caller]
    pub fn pull(&self) -> String {
        self.ok(&["pull"])
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in\n{text}");
    }
}
