//! What a write in a checkout brings back, and what it is close to.

use std::time::Duration;

use super::retired::{find_successors, restate};
use crate::client::checkout::Project;
use crate::client::error::Result;
use crate::client::ops::{connect, together};
use crate::model::PagePath;
use crate::model::api::{Addition, Echo, EchoRequest, Hit};
use crate::model::search::{Query, as_edited};
use crate::model::secret::mask;

/// The write is done by then, and the agent is only waiting for a note.
const PATIENCE: Duration = Duration::from_secs(2);

/// The removed text that a write brings back, and the page that a new one repeats.
/// `unpushed` gives each page that differs from its base, while the server is asked.
pub fn echoes(
    project: &Project,
    request: &EchoRequest,
    unpushed: impl FnOnce() -> Result<Vec<[(PagePath, String); 2]>>,
) -> Result<Vec<Echo>> {
    // No push has checked this text for keys yet.
    let masked = |Addition { text, replaced }: &Addition| Addition {
        text: mask(text).into(),
        replaced: mask(replaced).into(),
    };
    let additions = request.additions.iter().map(masked).collect();
    let sent = EchoRequest { additions, ..request.clone() };
    let ask = || connect::remote(project).and_then(|it| it.echoes(&sent, PATIENCE));
    let (pages, asked) = together(unpushed, ask);
    let (shared, mut echoes): (Vec<_>, _) =
        asked.unwrap_or_default().into_iter().partition(|echo| echo.neighbour.is_some());
    let (sections, pages) = (request.new_sections(), pages?);
    // Text that has been changed here is compared as it is now, among the unpushed.
    let if_unchanged = |hit: Hit| match pages.iter().find(|[(path, _), _]| *path == hit.path) {
        Some(page) => as_edited(hit, &Query::parse(""), page).filter(|hit| !hit.unpushed),
        None => Some(hit),
    };
    let mut hits = Vec::from_iter(shared.into_iter().filter_map(|it| if_unchanged(it.neighbour?)));
    for section in &sections {
        hits.extend(pages.iter().flat_map(|page| section.unpushed_neighbours(page)));
    }
    let mut hits = request.closest(hits);
    let edit_of = |path: &PagePath| pages.iter().find(|page| page.iter().any(|(it, _)| it == path));
    for hit in &mut hits {
        restate(project, hit, edit_of(&hit.path));
    }
    find_successors(project, &mut hits, |path| edit_of(path).is_some());
    echoes.extend(hits.into_iter().map(|hit| Echo {
        path: hit.path.clone(),
        removed_from: None,
        commit: None,
        neighbour: Some(hit),
    }));
    Ok(echoes)
}
