//! Who wrote each part of a page. The index knows only when the preamble changed as a whole, and
//! nothing of a section's text before it had a `##` heading.

use std::collections::{BTreeMap, HashMap};

use crate::model::api::{Origin, Origins};
use crate::model::lineage::Tracer;
use crate::server::error::Result;
use crate::server::index::Revision;
use crate::server::service::View;

/// How much of a page's older versions is read for one answer.
const MAX_READ_BYTES: usize = 8 << 20;
const MAX_READ_VERSIONS: usize = 1000;

impl View {
    /// Revisions are newest first, and `sections` are as the index knows them.
    pub(super) async fn origins(
        &self,
        revisions: Vec<Revision>,
        mut sections: Vec<Origin>,
    ) -> Result<Origins> {
        let versions = Vec::from_iter(revisions.into_iter().filter(|it| it.blob.is_some()));
        let places = HashMap::<_, _>::from_iter(versions.iter().map(|it| it.commit.sha).zip(0..));
        let trace = self.git.read(move |git| {
            let (mut read, mut bytes) = (0, 0);
            // `None` once enough has been read.
            let mut text_at = |at: usize| -> Result<Option<String>> {
                if read >= MAX_READ_VERSIONS || bytes >= MAX_READ_BYTES {
                    return Ok(None);
                }
                let text = git.text(versions.get(at).and_then(|it| it.blob))?;
                (read, bytes) = (read + 1, bytes + text.len());
                Ok(Some(text))
            };
            let mut follow = |mut at: usize, start: &dyn Fn(String) -> Tracer| -> Result<_> {
                let Some(mut tracer) = text_at(at)?.map(start) else { return Ok(Vec::new()) };
                while let Some(version) = versions.get(at).filter(|_| !tracer.is_done()) {
                    if version.preamble_mark.is_some() || !tracer.needs_only_preambles() {
                        let Some(older) = text_at(at + 1)? else { break };
                        let was_deleted = version.previous.is_none_or(|it| it.blob.is_none());
                        tracer.step_back(&version.commit, older, was_deleted);
                    }
                    at += 1;
                }
                Ok(tracer.finish(&versions[at.min(versions.len() - 1)].commit))
            };
            let has_preamble = versions.iter().any(|version| version.preamble_mark.is_some());
            let preamble = if has_preamble { follow(0, &Tracer::of_preamble)? } else { Vec::new() };

            let mut by_beginning = BTreeMap::<usize, Vec<_>>::new();
            for section in &mut sections {
                // Nothing came before the first version.
                let begun = places.get(&section.lineage.introduced_by.sha);
                if let Some(&at) = begun.filter(|&&at| at + 1 < versions.len()) {
                    by_beginning.entry(at).or_default().push(section);
                }
            }
            for (at, begun) in by_beginning {
                let anchors = Vec::from_iter(begun.iter().map(|it| it.anchors[0].clone()));
                let mut earlier =
                    follow(at, &|text| Tracer::of_sections(text, &anchors))?.into_iter();
                for section in begun {
                    match earlier.next() {
                        Some(earlier) => earlier.into_iter().for_each(|it| section.go_back(it)),
                        None => section.is_whole = false,
                    }
                }
            }
            Ok(Origins { preamble, sections })
        });
        trace.await
    }
}
