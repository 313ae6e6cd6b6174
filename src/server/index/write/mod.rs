//! Adding commits to the index. A push and a rebuild both come through here, so they agree.
//!
//! A run of commits is applied in memory, to rows that are read before it and written after it. So
//! the number of statements does not grow with the commits, and FTS5, which writes a segment for
//! each statement, is spared the passages that the same run outdates.

mod blocks;
mod forget;
mod lineage;
mod pages;
mod passages;
mod pictures;
mod sightings;
mod slices;

use serde_json::json;

use self::blocks::RemovedTexts;
use self::pages::Pages;
use self::passages::Passages;
use self::slices::{ROW_COST, SLICE_COST, Slices, no_text};
use super::commits::provenance_column;
use super::parse::ParsedRevision;
use super::passage;
use super::{ParsedCommit, Position, RepoIndex, Result, Seq, State};
use crate::model::lineage::{Reviser, RevisionKey};
use crate::server::store::CommitRecord;

impl ParsedCommit {
    /// Whether it is whole, and writing it at once would not keep other repos waiting.
    pub fn fits_one_slice(&self) -> bool {
        let cost = |revision: &ParsedRevision| {
            let ParsedRevision { new_headings, new_passages, fates, blocks, .. } = revision;
            let passages = new_passages.iter().flat_map(|rows| &rows.passages);
            let rows =
                2 + new_headings.len() + 3 * (passages.clone().count() + fates.removed.len());
            let added =
                passages.map(passage::bytes).chain(blocks.iter().map(Vec::len)).sum::<usize>();
            ROW_COST * rows + added + passages::deletion_cost(revision)
        };
        let sighted = self.record.sightings.iter().map(|it| 4 * ROW_COST * (1 + it.files.len()));
        let undone = self.record.changes.iter().map(|it| ROW_COST * it.intent.undoes.len());
        let pictures = self.record.pictures.iter().map(|(path, _)| ROW_COST + path.len());
        self.is_last_part
            && self.revisions.iter().all(|revision| revision.unreadable.is_none())
            && self.terms.len()
                + self
                    .revisions
                    .iter()
                    .map(cost)
                    .chain(sighted)
                    .chain(undone)
                    .chain(pictures)
                    .sum::<usize>()
                <= SLICE_COST
    }
}

impl RepoIndex {
    /// Adds the commits that follow `head` in one transaction.
    pub async fn append(&self, head: Option<Position>, commits: &[ParsedCommit]) -> Result<()> {
        let numbered = Vec::from_iter((head.map_or(1, |head| head.seq + 1)..).zip(commits));
        let mut slices = Slices::one(self).await?;
        self.insert(&mut slices, &numbered).await?;
        slices.commit().await
    }

    /// Adds the commits that follow `head`, and returns the new head. The last may be only a part.
    pub async fn append_in_slices(
        &self,
        head: Option<Position>,
        commits: &[ParsedCommit],
    ) -> Result<Option<Position>> {
        let Some(last) = commits.last() else { return Ok(head) };
        let numbered: Vec<_> = (head.map_or(1, |head| head.seq + 1)..).zip(commits).collect();
        let mut slices = Slices::many(self, State::Growing).await?;
        self.insert(&mut slices, &numbered).await?;
        if last.is_last_part {
            slices.set_state(State::Whole).await?;
        }
        slices.commit().await?;
        let last_whole = numbered.iter().rfind(|(_, commit)| commit.is_last_part);
        Ok(last_whole.map(|&(seq, last)| Position { seq, sha: last.record.sha }).or(head))
    }

    async fn insert(&self, db: &mut Slices<'_>, commits: &[(Seq, &ParsedCommit)]) -> Result<()> {
        // A move hands rows over in SQL, and a confirmation looks at them. So each starts a run.
        let goes_on = |next: &CommitRecord| !next.has_moves() && next.confirmed().is_empty();
        let runs = Vec::from_iter(commits.chunk_by(|_, (_, next)| goes_on(&next.record)));
        for run in runs {
            let (seq, first) = run[0];
            sightings::confirm(db, self.repo, seq, first.record.confirmed()).await?;
            self.insert_revisions(db, run).await?;
            let whole = run.iter().filter(|(_, commit)| commit.is_last_part);
            let seen = whole.flat_map(|(_, commit)| commit.record.sightings.iter()).collect();
            sightings::write(db, self.repo, seen).await?;
        }
        let whole = commits.iter().filter(|(_, commit)| commit.is_last_part);
        let whole = Vec::from_iter(whole.copied());
        let sql = "INSERT INTO commits (repo, seq, sha, author, email, time, subject, committed, push_id, unreadable,
                                        provenance, is_foreign, purge, only_pictures) VALUES ...";
        let bytes = |(_, ParsedCommit { record, .. }): &(Seq, &ParsedCommit)| {
            record.subject.len() + record.provenance.body.len()
        };
        let written = db.write_rows(sql, &whole, bytes, |row, (seq, commit)| {
            let record = &commit.record;
            row.push_bind(self.repo).push_bind(seq).push_bind(record.sha);
            row.push_bind(&record.author).push_bind(&record.email);
            row.push_bind(record.time).push_bind(&record.subject).push_bind(record.committed);
            row.push_bind(&record.push_id).push_bind(record.cut_by);
            row.push_bind(provenance_column(&record.provenance));
            row.push_bind(record.is_foreign)
                .push_bind(record.purge.as_ref().map(|it| json!(it).to_string()));
            row.push_bind(record.picture_note.is_some());
        });
        written.await?;
        let sql = "INSERT INTO search (rowid, terms) VALUES ...";
        let bytes = |(_, commit): &(Seq, &ParsedCommit)| commit.terms.len();
        let written = db.write_rows(sql, &whole, bytes, |row, (seq, commit)| {
            row.push_bind(self.row_id(*seq)).push_bind(&commit.terms);
        });
        written.await?;
        let records = Vec::from_iter(whole.iter().map(|(seq, commit)| (*seq, &commit.record)));
        pictures::write(db, self.repo, &records).await?;

        let former = whole
            .iter()
            .flat_map(|(seq, it)| it.record.provenance.formerly.iter().map(move |sha| (sha, seq)));
        let sql = "INSERT OR IGNORE INTO former_shas (repo, sha, seq) VALUES ...";
        db.write_rows(sql, &Vec::from_iter(former), no_text, |row, (sha, seq)| {
            row.push_bind(self.repo).push_bind(sha).push_bind(seq);
        })
        .await
    }

    async fn insert_revisions(
        &self,
        db: &mut Slices<'_>,
        run: &[(Seq, &ParsedCommit)],
    ) -> Result<()> {
        let mut changes = Vec::new();
        for &(seq, ParsedCommit { record, revisions, .. }) in run {
            changes.extend(record.changes.iter().zip(revisions).map(|both| (seq, record, both)));
        }
        let paths = changes.iter().map(|(.., (change, _))| &change.path).collect();
        let mut pages = Pages::read(db, self.repo, paths).await?;
        for (.., (change, parsed)) in &changes {
            if let Some(source) = &change.moved_from {
                let db = db.spend(8 * ROW_COST + passages::deletion_cost(parsed)).await?;
                pages.hand_over(db, source, &change.path).await?;
            }
        }
        let fates = changes.iter().map(|(.., (_, parsed))| &parsed.fates).collect();
        let mut ledger = lineage::read(db, self.repo, pages.ids(), fates).await?;
        let (mut passages, mut removed) = (Passages::default(), RemovedTexts::default());

        // A move's target goes on from the state of its source, whose own change comes after it.
        for (seq, commit, (change, parsed)) in changes {
            let own = pages.get(&change.path);
            let before = change.moved_from.as_ref().map_or(own, |source| pages.get(source));
            let ordinal = own.ordinal.max(before.ordinal) + 1;
            let now = RevisionKey { page: own.id, seq, ordinal };
            let unreadable = parsed.unreadable.or(before.unreadable).or(own.unreadable);
            let is_creator = change.old_blob.is_none() && change.moved_from.is_none();
            let by = Reviser { author: &commit.author, intent: &change.intent, is_creator };
            let section_ids = ledger.record(now, by, &before.section_ids, &parsed.fates);
            let section_ids = section_ids.map_err(sqlx::Error::decode)?;
            passages.record(
                now,
                before.seq,
                change.blob.is_none(),
                parsed,
                removed.record(seq, parsed),
            );
            pages.record(now, commit, change, parsed, section_ids, unreadable);
        }

        pages.write(db, self.repo).await?;
        removed.write(db, self.repo).await?;
        lineage::write(db, ledger, &removed).await?;
        passages.write(db, &removed).await
    }
}
