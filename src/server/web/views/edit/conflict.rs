//! An edit that clashes with a teammate's: who changed what, and the form that can settle it.

use std::collections::HashMap;
use std::sync::Arc;

use super::form::{Form, excerpt};
use crate::model::diff::{line_diff, line_edits};
use crate::model::edit::Extent;
use crate::model::lines::with_lf;
use crate::model::merge::{Clash, Part, WHOLE_PAGE, merge_keeping_mine};
use crate::server::blocking;
use crate::server::error::Result;
use crate::server::service::{LaterChange, MAX_LATER_CHANGES, Rebased, RepoAccess, View};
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
    /// The commits that changed the lines that clash.
    pub changes: Vec<LaterChange>,
    pub sides: [(&'static str, Option<String>); 2],
    /// From their text to the person's, if both have one.
    pub patch: Option<Patch>,
    /// What to say of a side that has no text.
    pub absence: &'static str,
}

/// A clash, whichever of their versions it is with: its text in the base, or else its name.
type Key = String;

impl Conflict {
    /// Also makes `form` an edit of the other side's version, so that what it shows is what is saved.
    /// `texts` are the page as the edit found it and left it.
    pub async fn of(
        repo: &RepoAccess,
        to: &Links,
        form: &mut Form,
        rebased: Rebased,
        texts: [String; 2],
    ) -> Result<Self> {
        let (path, diff) =
            (form.page_path()?, to.diff(&rebased.path, form.base, Some(rebased.sha)));
        let texts = Arc::new(texts);
        let read = async |view: Arc<View>| match form.base {
            Some(base) => with_clashes(&view, view.changes_since(&path, base).await?, &texts).await,
            None => Ok(Vec::new()),
        };
        let changes = repo.read(read).await?;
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
    fn new(clash: Clash, changes: &[(LaterChange, Vec<Key>)], allowance: &mut Allowance) -> Self {
        let (name, key) = (name_of(&clash).to_owned(), key_of(&clash));
        let is_whole = name == WHOLE_PAGE;
        let own = changes.iter().filter(|(_, keys)| is_whole || keys.binary_search(&key).is_ok());
        let mut changes = Vec::from_iter(own.map(|(change, _)| change.clone()));
        for change in changes.iter_mut().filter(|_| !is_whole) {
            change.parts = [name.clone()].into();
        }
        let is_section = !is_whole && matches!(clash.part, Part::Section(_));
        let patch = clash.theirs.as_ref().zip(clash.mine.as_ref()).map(|(theirs, mine)| {
            let [theirs, mine] = [theirs, mine].map(|text| with_lf(text.trim_end()));
            Patch::new(&line_diff(&theirs, &mine), allowance)
        });
        Self {
            name,
            changes,
            absence: if is_section { "Deleted, or renamed and rewritten" } else { "Deleted" },
            sides: [("Theirs", clash.theirs), ("Yours", clash.mine)],
            patch,
        }
    }
}

/// Each change with the clashes whose lines it changed, sorted. Those are found by merging the edit
/// with the page before it and after it.
async fn with_clashes(
    view: &View,
    changes: Vec<LaterChange>,
    texts: &Arc<[String; 2]>,
) -> Result<Vec<(LaterChange, Vec<Key>)>> {
    // What came before the oldest change of a full list is not known.
    let mut before = (changes.len() < MAX_LATER_CHANGES).then(HashMap::new);
    let mut found = Vec::new();
    for change in changes.into_iter().rev() {
        let (theirs, texts) = (view.text_after(&change).await?, texts.clone());
        let after = blocking::read(move || Ok(their_lines(&texts, &theirs))).await?;
        let is_changed =
            |key: &&Key| before.as_ref().is_some_and(|it| it.get(*key) != after.get(*key));
        let mut keys = Vec::from_iter(after.keys().filter(is_changed).cloned());
        keys.sort();
        found.insert(0, (change, keys));
        before = Some(after);
    }
    Ok(found)
}

/// For each clash, what they have at each place where the two sides differ.
fn their_lines([base, mine]: &[String; 2], theirs: &str) -> HashMap<Key, Vec<String>> {
    let mut found = HashMap::<_, Vec<_>>::new();
    for clash in merge_keeping_mine(base, theirs, mine).1 {
        let [theirs, mine] = [&clash.theirs, &clash.mine]
            .map(|text| Vec::from_iter(text.iter().flat_map(|text| text.lines())));
        let lines = line_edits(&theirs, &mine).into_iter().map(|it| theirs[it.old].join("\n"));
        found.entry(key_of(&clash)).or_default().extend(lines);
    }
    found
}

fn key_of(clash: &Clash) -> Key {
    clash.base.as_deref().unwrap_or(name_of(clash)).to_owned()
}

fn moved_onto_theirs(form: Form, rebased: &Rebased) -> Result<Form> {
    let mut overrides = form.overrides();
    overrides.extend(rebased.clashes.iter().map(|clash| name_of(clash).to_owned()));
    let part = form.part.and_then(|part| own_part(rebased, part));
    Ok(Form {
        path: rebased.path.to_string(),
        base: rebased.theirs.as_ref().map(|_| rebased.sha),
        part,
        text: excerpt(&rebased.text, part)?.text().to_owned(),
        over: serde_json::json!(overrides).to_string(),
        ..form
    })
}

/// The one part in which the merged page differs from theirs. With none, as when they have removed
/// that section, the form has to show the whole page.
fn own_part(rebased: &Rebased, former: usize) -> Option<usize> {
    let (theirs, clash) = (rebased.theirs.as_deref()?, rebased.clashes.first()?);
    let part = match Extent::named(theirs, name_of(clash)) {
        Some(Extent::Section(at)) => at + 1,
        Some(_) => 0,
        None => former,
    };
    let [old, new] = [theirs, &rebased.text].map(|page| excerpt(page, Some(part)).ok());
    let saved = old?.replaced_by(new?.text());
    saved.split_whitespace().eq(rebased.text.split_whitespace()).then_some(part)
}

fn name_of(clash: &Clash) -> &str {
    let (Part::Section(name) | Part::Field(name)) = &clash.part;
    name
}
