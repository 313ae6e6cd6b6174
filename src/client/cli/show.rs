use std::io::{self, IsTerminal};

use serde::Serialize;
use serde_json::json;

use super::options::{Limit, PageArgs};
use super::{Ui, packs, report_use};
use crate::client::checkout::Project;
use crate::client::error::{Error, Kind, Result};
use crate::client::ops::others::OtherPage;
use crate::client::ops::read;
use crate::client::packs::Store;
use crate::client::remote::Remote;
use crate::client::runs::team;
use crate::model::api::{Code, CommitDetail, CommitQuery, Use};
use crate::model::page::{Page, Retirement};
use crate::model::render::DiffStyle;
use crate::model::run::Digest;
use crate::model::{CommitName, render};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    page: PageArgs,
    /// Another version: as last synced, the server's latest, or as of a commit
    #[arg(long, value_name = "base|server|SHA")]
    at: Option<String>,
    #[command(flatten)]
    limit: Limit,
    /// Of a pack, one step with its whole result
    #[arg(long, value_name = "N", conflicts_with_all = ["at", "kind", "json"])]
    step: Option<usize>,
}

pub fn run(Args { page, at, limit, step }: Args, ui: &Ui) -> Result<()> {
    if step.is_some() {
        return packs::show::run(&page.slug, step, ui);
    }
    let named = |project: Project| Ok(OtherPage::named(&project, &page.name())?.zip(Some(project)));
    // A pack's name may have a colon too, so this is no failure yet.
    let no_repo: Option<Error> = match ui.bare_project().map_or(Ok(None), named) {
        Ok(Some((other, project))) => {
            return from_other_repo(&project, &other, at.as_deref(), limit.get(), ui);
        }
        named => named.err(),
    };
    let may_be_pack = at.is_none() && page.kind.is_none();
    let shown = ui.project().and_then(|project| read::show(&project, &page.name(), at.as_deref()));
    let (path, bytes) = match shown {
        Err(no_page) if may_be_pack && matches!(no_page.kind, Kind::NotFound | Kind::Config) => {
            let name = CommitName::from(page.slug.as_str());
            let no_pack = match packs::show::run(&page.slug, None, ui) {
                Err(no_pack) if is_absent(&no_pack) => no_pack,
                // A damaged pack is news whatever it was called.
                shown => return shown,
            };
            if name.is_well_formed() && no_pack.kind == Kind::NotFound && ui.remote().is_ok() {
                return commit(&ui.remote()?, &name, limit.get(), ui).map_err(|error| match error
                    .kind
                {
                    Kind::Unsupported | Kind::NotFound => no_pack,
                    _ if error.has_code(Code::UnknownSha) => {
                        Error::not_found(format!("unknown sha, and {}", no_pack.message))
                            .hint("'ctx log' lists the commits and the packs")
                    }
                    _ => error,
                });
            }
            if let Some(no_repo) = no_repo {
                let message = format!("{}, and {}", no_repo.message, no_pack.message);
                return Err(Error { message, ..no_repo });
            }
            let means_pack =
                name.is_well_formed() || page.slug.contains(':') || ui.project().is_err();
            return Err(if means_pack { no_pack } else { no_page });
        }
        shown => shown?,
    };
    let content = String::from_utf8_lossy(&bytes);
    let retired = read::retirement(&ui.project()?, &path, &content);
    retired.iter().for_each(|retirement| ui.warn(render::one_line(&retirement.to_string())));
    if at.is_none() {
        let cautions = read::cautions(&ui.project()?, &path, &content);
        cautions.iter().for_each(|caution| ui.warn(render::caution_line(caution)));
    }
    if let Some(path) = path.parse().ok().filter(|_| matches!(at.as_deref(), None | Some("server")))
    {
        let project = ui.project()?;
        project.note_use(&Use::read_whole(path));
        report_use::start_apart(&project);
    }
    print(&path, &bytes, retired, ui)
}

/// A page or else a commit. What it cites is other code, so nothing is judged stale.
fn from_other_repo(
    project: &Project,
    other: &OtherPage,
    at: Option<&str>,
    limit: Option<usize>,
    ui: &Ui,
) -> Result<()> {
    let sha = CommitName::from(other.name.slug.as_str());
    let (path, text) = match other.show(project, at) {
        Err(error) if error.kind == Kind::NotFound && at.is_none() && sha.is_well_formed() => {
            return commit(&other.remote, &sha, limit, ui).map_err(|_| error);
        }
        shown => shown?,
    };
    let retired = Page::parse(&text).retirement();
    retired
        .iter()
        .for_each(|it| ui.warn(format_args!("[{}] This page no longer holds.", it.status)));
    report_use::start_apart(project);
    print(&path, text.as_bytes(), retired, ui)
}

fn print(path: &str, bytes: &[u8], retired: Option<Retirement>, ui: &Ui) -> Result<()> {
    // Redirected, the page comes out byte for byte.
    if !ui.json && !io::stdout().is_terminal() {
        return ui.raw(bytes);
    }
    let content = String::from_utf8_lossy(bytes);
    let mut shown = json!({"path": path, "content": content});
    if let Some(retirement) = retired {
        shown["retired"] = json!(retirement);
    }
    ui.report(&shown, |_| content.to_string())
}

fn is_absent(error: &Error) -> bool {
    use Kind::*;
    matches!(error.kind, NotFound | Usage | Network | Auth | Unsupported)
}

#[derive(Serialize)]
struct Shown {
    #[serde(flatten)]
    detail: CommitDetail,
    /// Of the commit's run, here or on the server.
    #[serde(skip_serializing_if = "Option::is_none")]
    pack: Option<Digest>,
}

fn commit(remote: &Remote, name: &CommitName, limit: Option<usize>, ui: &Ui) -> Result<()> {
    let detail = remote.commit(name, &CommitQuery { limit, ..CommitQuery::default() })?;
    let pack = match &detail.commit.provenance.run {
        Some(run) => team::pack_of_run(&Store::near(&ui.start)?, run)?,
        None => None,
    };
    ui.report_styled(&Shown { detail, pack }, |Shown { detail, pack }| {
        let lead =
            pack.map(|hash| format!("\nIts run is packed; see 'ctx show {}'\n", hash.short()));
        render::commit(detail, DiffStyle { patch: true, colour: ui.colour })
            + &lead.unwrap_or_default()
    })
}
