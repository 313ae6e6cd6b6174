//! An edit that clashes with a teammate's: who changed what, and the form that can settle it.

use super::form::{Form, excerpt};
use crate::model::diff::line_diff;
use crate::model::edit::Extent;
use crate::model::lines::with_lf;
use crate::model::merge::{Clash, Part};
use crate::server::blocking;
use crate::server::error::Result;
use crate::server::service::{LaterChange, Rebased, RepoAccess};
use crate::server::web::links::Links;
use crate::server::web::patch::{Allowance, Patch};

/// For `conflict.html`.
pub struct Conflict {
    /// The address of all that the others changed.
    pub diff: String,
    pub disputes: Vec<Dispute>,
}

pub struct Dispute {
    pub name: String,
    /// The commits that changed this part.
    pub changes: Vec<LaterChange>,
    pub sides: [(&'static str, Option<String>); 2],
    /// From their text to the person's, if both have one.
    pub patch: Option<Patch>,
}

impl Conflict {
    /// Also makes `form` an edit of the other side's version, so that what it shows is what is saved.
    pub async fn of(
        repo: &RepoAccess,
        to: &Links,
        form: &mut Form,
        rebased: Rebased,
    ) -> Result<Self> {
        let (path, diff) =
            (form.page_path()?, to.diff(&rebased.path, form.base, Some(rebased.sha)));
        let changes = match form.base {
            Some(base) => repo.read(async |view| view.changes_since(&path, base).await).await?,
            None => Vec::new(),
        };
        let (sent, disputes) = (form.clone(), move |clashes: Vec<Clash>| {
            let mut allowance = Allowance::default();
            clashes.into_iter().map(|it| Dispute::new(it, &changes, &mut allowance)).collect()
        });
        let work = move || Ok((moved_onto_theirs(sent, &rebased)?, disputes(rebased.clashes)));
        let (moved, disputes) = blocking::read(work).await?;
        *form = moved;
        Ok(Self { diff, disputes })
    }
}

impl Dispute {
    fn new(clash: Clash, changes: &[LaterChange], allowance: &mut Allowance) -> Self {
        let name = name_of(&clash).to_owned();
        let own = Vec::from_iter(changes.iter().filter(|it| it.parts.contains(&name)).cloned());
        let patch = clash.theirs.as_ref().zip(clash.mine.as_ref()).map(|(theirs, mine)| {
            let [theirs, mine] = [theirs, mine].map(|text| with_lf(text.trim_end()));
            Patch::new(&line_diff(&theirs, &mine), allowance)
        });
        Self {
            name,
            // The clash may be about the whole page, or a heading that only the person has.
            changes: if own.is_empty() { changes.to_vec() } else { own },
            sides: [("Theirs", clash.theirs), ("Yours", clash.mine)],
            patch,
        }
    }
}

fn moved_onto_theirs(form: Form, rebased: &Rebased) -> Result<Form> {
    let mut overrides = form.overrides();
    overrides.extend(rebased.clashes.iter().map(|clash| name_of(clash).to_owned()));
    let part = form.part.and_then(|_| own_part(rebased, &form.text));
    Ok(Form {
        path: rebased.path.to_string(),
        base: rebased.theirs.as_ref().map(|_| rebased.sha),
        part,
        text: match part {
            Some(_) => form.text,
            None => excerpt(&rebased.text, None)?.text().to_owned(),
        },
        over: serde_json::json!(overrides).to_string(),
        ..form
    })
}

/// The part of their version that `typed` replaces. With none, as when they have removed that
/// section, the form has to show the whole page.
fn own_part(rebased: &Rebased, typed: &str) -> Option<usize> {
    let (theirs, clash) = (rebased.theirs.as_deref()?, rebased.clashes.first()?);
    let part = match Extent::named(theirs, name_of(clash))? {
        Extent::Section(at) => at + 1,
        _ => 0,
    };
    let saved = excerpt(theirs, Some(part)).ok()?.replaced_by(typed);
    saved.split_whitespace().eq(rebased.text.split_whitespace()).then_some(part)
}

fn name_of(clash: &Clash) -> &str {
    let (Part::Section(name) | Part::Field(name)) = &clash.part;
    name
}
