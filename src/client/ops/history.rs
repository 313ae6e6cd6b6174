//! A page's past: its commits, one diff, or all of them.

use serde::{Deserialize, Serialize};

use crate::{
    client::{
        checkout::{PageType, Project},
        error::{Error, Result},
        remote::{Call, Remote},
    },
    model::{
        api::{Commit, CommitList, Evolution},
        diff::{Detail, SectionDiff, diff_pages},
    },
};

/// A page on the server, named by a local slug.
pub struct Subject {
    /// On the server, which after `ctx mv` is not yet where the file is.
    pub path: String,
    pub(super) remote: Remote,
    file: String,
    project: Project,
}

/// [`Detail`] as an argument.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, clap::ValueEnum, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Level {
    Full,
    Changes,
    Summary,
}

/// How much of a diff to give.
#[derive(Default)]
pub struct View {
    pub blame: bool,
    pub detail: Option<Level>,
    pub section: Option<String>,
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Self::Full => "full",
            Self::Changes => "changes",
            Self::Summary => "summary",
        }
    }

    pub fn reduce(self, diff: &mut SectionDiff) {
        diff.reduce(match self {
            Self::Full => Detail::Full,
            Self::Changes => Detail::Changes,
            Self::Summary => Detail::Summary,
        });
    }
}

impl View {
    /// Done here as well, for a server that ignores `detail`.
    fn reduce(&self, diff: &mut SectionDiff) {
        self.detail.inspect(|level| level.reduce(diff));
    }
}

impl Subject {
    pub fn of(project: &Project, slug: &str, kind: Option<PageType>) -> Result<Self> {
        let remote = project.remote()?;
        let file = project.resolve(slug, kind)?.path;
        let path =
            project.state()?.owner_of(&file).map_or(file.as_str(), |(path, _)| path).to_owned();
        Ok(Self { path, remote, file, project: project.clone() })
    }

    pub fn history(&self, limit: Option<i64>) -> Result<Vec<Commit>> {
        let call = self.get("page history", "history").query("limit", limit);
        Ok(call.json::<CommitList>()?.commits)
    }

    pub fn diff(&self, from: Option<&str>, to: Option<&str>, view: &View) -> Result<SectionDiff> {
        let given = |sha: &&str| !sha.is_empty();
        let call = self
            .get("page diff", "diff")
            .query("from", from.filter(given))
            .query("to", to.filter(given));
        let mut diff = self.viewed(call, view)?.json()?;
        view.reduce(&mut diff);
        Ok(diff)
    }

    /// From the server's latest version to the file.
    pub fn local_diff(&self, view: &View) -> Result<SectionDiff> {
        let file = self.project.existing_page(&self.file)?;
        let theirs = self.remote.page(&self.path, None, None)?;
        let (from_sha, from) =
            theirs.map(|version| (version.sha, version.text)).unwrap_or_default();
        let mut diff =
            SectionDiff { from_sha, to_sha: "local".into(), ..diff_pages(&from, file.text()?) };
        if let Some(heading) = &view.section
            && !diff.narrow(heading)
        {
            return Err(Error::not_found(format!("the page has no section {heading:?}")));
        }
        view.reduce(&mut diff);
        Ok(diff)
    }

    pub fn evolution(
        &self,
        limit: Option<i64>,
        before: Option<&str>,
        view: &View,
    ) -> Result<Evolution> {
        if before.is_some() {
            self.remote.server.require("history.before", "page through history")?;
        }
        let call =
            self.get("page evolution", "evolution").query("limit", limit).query("before", before);
        let mut evolution: Evolution = self.viewed(call, view)?.json()?;
        evolution.entries.iter_mut().for_each(|entry| view.reduce(&mut entry.diff));
        Ok(evolution)
    }

    /// A server with no moves ignores `follow`.
    pub(super) fn get(&self, what: &'static str, route: &str) -> Call<'_> {
        self.remote.get(what, &format!("{route}/{}", self.path)).flag("follow", true)
    }

    fn viewed<'a>(&self, call: Call<'a>, view: &View) -> Result<Call<'a>> {
        if view.section.is_some() {
            self.remote.server.require("diff.detail", "follow one section")?;
        }
        Ok(call
            .flag("blame", view.blame)
            .query("detail", view.detail.map(Level::name))
            .query("section", view.section.as_ref()))
    }
}

/// The repo's commits, newest first.
pub fn timeline(project: &Project, limit: Option<i64>) -> Result<Vec<Commit>> {
    Ok(project
        .remote()?
        .get("timeline", "timeline")
        .query("limit", limit)
        .json::<CommitList>()?
        .commits)
}
