//! What a repo does not take, whoever's edit it is: changes to protected pages, keys, and purged text.

use std::collections::HashMap;
use std::sync::Arc;

use super::judge::Verdict;
use super::validate::{Content, ValidFile, ValidPush};
use crate::model::PagePath;
use crate::model::api::{Code, Warning};
use crate::model::secret::{Leak, Purged, leaks, redact_text};
use crate::server::blocking;
use crate::server::error::Result;
use crate::server::service::{RepoAccess, View};
use crate::server::store::{self, Body, Handle};

pub struct Rules<'a> {
    pub access: &'a RepoAccess,
    /// Otherwise they are stored, with a warning.
    pub refuses_secrets: bool,
}

impl Rules<'_> {
    /// Refuses each file that would change a protected page, and a confirmation of one, unless an
    /// owner sends it in person.
    pub fn protect(&self, push: &ValidPush, verdicts: &mut [Verdict]) -> Result<()> {
        // Contexo's tool, and that of release 0.8.0, say what they are only in their default message.
        let is_agent = push.agent.is_some() || push.message.starts_with("agent push (");
        let protected = &self.access.record().protected;
        if protected.is_empty() || self.access.is_owner() && !is_agent {
            return Ok(());
        }
        let refusal = |path: &PagePath, verb: &str, in_person: &str| {
            let advice = if self.access.is_owner() {
                format!("no agent may {verb} it; ask your user to {in_person} themselves")
            } else {
                format!("only an owner may {verb} it; ask {}", self.access.owners())
            };
            format!("{path} is protected, and {advice}")
        };
        let is_protected = |path: &&PagePath| self.access.is_protected(path);
        if let Some(path) = push.confirmed().find(is_protected) {
            let reason = refusal(path, "confirm", "read it, and run 'ctx confirm'");
            return Err(Code::Protected.error(reason).about(path));
        }
        for (file, verdict) in push
            .files
            .iter()
            .zip(verdicts)
            .filter(|(file, verdict)| verdict.would_change() || file.original.is_some())
        {
            if let Some(path) = file.paths().find(is_protected) {
                let reason = refusal(path, "change", "review the edit, and run 'ctx push'");
                *verdict = Verdict::Refuse { code: Code::Protected, reason };
            }
        }
        Ok(())
    }

    /// Refuses or warns of each text that adds a key.
    pub async fn scan(
        &self,
        view: &View,
        push: &ValidPush,
        verdicts: &mut [Verdict],
    ) -> Result<Vec<Warning>> {
        let mut warnings = Vec::new();
        let warning = |path, leak| Warning {
            path,
            code: Code::Secret,
            message: format!("{leak}; rotate it, and have the operator purge it"),
        };
        if let Some(leak) = Leak::within(&push.message) {
            if self.refuses_secrets {
                return Err(Code::Secret.error(format!("in the message, {leak}; take it out")));
            }
            warnings.push(warning(None, leak));
        }
        for (at, leak) in new_keys(view, push, verdicts).await? {
            let path = &push.files[at].path;
            if self.refuses_secrets {
                let reason = format!("in {path}, {leak}; take it out, or name where it is kept");
                verdicts[at] = Verdict::Refuse { code: Code::Secret, reason };
            } else {
                warnings.push(warning(Some(path.clone()), leak));
            }
        }
        Ok(warnings)
    }
}

/// Each with its file's place in the push.
async fn new_keys(
    view: &View,
    push: &ValidPush,
    verdicts: &[Verdict],
) -> Result<Vec<(usize, Leak)>> {
    let is_written = |(at, verdict): (usize, &Verdict)| match verdict {
        Verdict::Write { content: Body::Text(text), moved_from, .. }
            if push.files[at].may_hold_key =>
        {
            Some((at, text.clone(), moved_from.as_ref().unwrap_or(&push.files[at].path).clone()))
        }
        _ => None,
    };
    let suspects = Vec::from_iter(verdicts.iter().enumerate().filter_map(is_written));
    if suspects.is_empty() {
        return Ok(Vec::new());
    }
    let last = view.index.last_revisions(suspects.iter().map(|(.., path)| path)).await?;
    let blobs = HashMap::<_, _>::from_iter(last.into_iter().map(|it| (it.path, it.blob)));
    let scan = move |git: &Handle| {
        let mut found = Vec::new();
        for (at, text, path) in suspects {
            let leak = leaks(&text, || git.text(blobs.get(&path).copied().flatten()))?;
            found.extend(leak.map(|leak| (at, leak)));
        }
        Ok(found)
    };
    let git = view.git.clone();
    blocking::write_of(push.bytes(), move || git.with(scan)).await
}

impl ValidPush {
    /// A checkout that has not pulled since a purge still has the text. Its edits land without it.
    pub fn redact(&mut self, purged: &[Purged]) -> Result<()> {
        let holds = |text: &str| redact_text(purged, text).is_some();
        let fixed = [&mut self.message, &mut self.author.name, &mut self.author.email];
        for text in fixed.into_iter().chain(&mut self.agent).chain(&mut self.run) {
            if let Some(redacted) = redact_text(purged, text) {
                *text = redacted;
            }
        }
        self.id.take_if(|id| holds(id));
        self.code.take_if(|code| holds(code));
        self.sightings.retain(|sighting| !holds(&serde_json::json!(sighting).to_string()));
        for ValidFile { path, content, intent, original, is_redacted, .. } in &mut self.files {
            if let Some(name) = redact_text(purged, path) {
                return Err(Code::PurgedText
                    .error(format!("{name} has a purged text in its name"))
                    .about(path));
            }
            intent.overrides.retain(|heading| !holds(heading));
            *original =
                original.take().map(|text| redact_text(purged, &text).map_or(text, Arc::new));
            if let Some(text) = content.as_ref().and_then(|sent| redact_text(purged, &sent.text)) {
                *content = Some(Content { blob: store::blob_id(&text)?, text: Arc::new(text) });
                *is_redacted = true;
            }
        }
        Ok(())
    }
}
