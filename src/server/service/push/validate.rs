//! Everything about a push that can be checked without looking at the repo.

use std::collections::HashSet;
use std::sync::Arc;

use crate::model::api::{
    Code, Intent, MAX_MESSAGE_BYTES, MAX_PAGE_BYTES, MAX_PUSH_FILES, MAX_SIGHTINGS_BYTES,
    MAX_UNDONE_COMMITS, PushFile, PushRequest, Sighting,
};
use crate::model::merge::WHOLE_PAGE;
use crate::model::render::one_line;
use crate::model::secret::holds_key;
use crate::model::{CommitName, InvalidPath, PagePath, Sha};
use crate::server::accounts::User;
use crate::server::error::Result;
use crate::server::store;
use crate::server::store::Author;

const MAX_AUTHOR_CHARS: usize = 254;
const MAX_PUSH_ID_BYTES: usize = 64;
const MAX_DECLARED_CHARS: usize = 200;
/// Of the sections that one file overrides. Past it, the whole page counts as overridden.
const MAX_OVERRIDES_BYTES: usize = 2048;
/// A file is as much work as this much text.
const FILE_BYTES: usize = 1024;

pub struct ValidPush {
    pub id: Option<String>,
    pub author: Author,
    pub message: String,
    pub files: Vec<ValidFile>,
    /// Paths such as `wiki/concepts/.md`, which are skipped rather than refused.
    pub nameless: Vec<String>,
    pub atomic: bool,
    pub merge: bool,
    pub skip_refused: bool,
    pub code: Option<String>,
    pub agent: Option<String>,
    pub run: Option<String>,
    pub sightings: Vec<Sighting>,
}

#[derive(Clone)]
pub struct ValidFile {
    pub path: PagePath,
    pub action: Action,
    /// `None` for a deletion, and for a move that changes nothing else.
    pub content: Option<Content>,
    pub parent: Option<CommitName>,
    pub expect_absent: bool,
    pub force: bool,
    pub intent: Intent,
    pub original: Option<Arc<String>>,
    /// Found out before the push has its turn, so that most need no scan then.
    pub may_hold_key: bool,
    /// `content` is not what was sent, which held a purged text.
    pub is_redacted: bool,
}

#[derive(Clone)]
pub enum Action {
    Put,
    Delete,
    MoveFrom(PagePath),
}

#[derive(Clone)]
pub struct Content {
    pub text: Arc<String>,
    pub blob: Sha,
}

impl ValidPush {
    /// The pages that it vouches for without writing them, as only a push with no files does.
    pub fn confirmed(&self) -> impl Iterator<Item = &PagePath> {
        self.sightings.iter().filter(|_| self.files.is_empty()).map(|sighting| &sighting.page)
    }

    /// Roughly how much there is to store.
    pub fn bytes(&self) -> usize {
        let files = self.files.iter().map(|file| FILE_BYTES + file.bytes());
        files.sum::<usize>() + FILE_BYTES * self.sightings.len()
    }
}

impl ValidFile {
    pub fn bytes(&self) -> usize {
        let texts = self.content.iter().map(|content| &content.text).chain(&self.original);
        texts.map(|text| text.len()).sum()
    }

    /// The path that a move leaves.
    pub fn source(&self) -> Option<&PagePath> {
        match &self.action {
            Action::MoveFrom(source) => Some(source),
            Action::Put | Action::Delete => None,
        }
    }

    pub fn paths(&self) -> impl Iterator<Item = &PagePath> {
        std::iter::once(&self.path).chain(self.source())
    }
}

pub fn validate(request: PushRequest, user: Option<&User>) -> Result<ValidPush> {
    if request.files.len() > MAX_PUSH_FILES {
        return Err(
            Code::TooManyFiles.error(format!("a push holds at most {MAX_PUSH_FILES} files"))
        );
    }
    let author = match user {
        Some(user) => {
            Author { name: signature(&user.name, &user.email)?, email: user.email.clone() }
        }
        None => Author {
            name: signature(&request.author_name, "unknown")?,
            email: signature(&request.author_email, "unknown@contexo.local")?,
        },
    };
    let message = message(&request.message)?;
    let id = request.push_id.filter(|id| !id.is_empty());
    id.as_deref().map(check_push_id).transpose()?;
    let code = request.code.filter(|commit| !commit.is_empty());
    check_code(code.as_deref(), &request.sightings)?;
    let (nameless, named): (Vec<_>, Vec<_>) =
        request.files.into_iter().partition(|file| PagePath::is_nameless(&file.path));
    let files = named.into_iter().map(valid_file).collect::<Result<Vec<_>>>()?;
    let mut seen = HashSet::new();
    if let Some(repeated) = files.iter().flat_map(ValidFile::paths).find(|path| !seen.insert(*path))
    {
        return Err(InvalidPath::new(repeated.as_str(), "the push names it twice").into());
    }
    let nameless = nameless.into_iter().map(|file| file.path).collect();
    Ok(ValidPush {
        id,
        author,
        message,
        files,
        nameless,
        atomic: request.atomic,
        merge: request.merge,
        skip_refused: request.skip_refused,
        code,
        agent: declared(request.agent),
        run: declared(request.run),
        sightings: request.sightings,
    })
}

fn check_code(commit: Option<&str>, sightings: &[Sighting]) -> Result<()> {
    let hashes = sightings.iter().flat_map(|it| &it.files).map(|file| file.hash.as_str());
    if !commit.into_iter().chain(hashes).all(|id| CommitName::from(id).is_well_formed()) {
        return Err(Code::InvalidSighting.error("`code` and each `hash` are 4 to 64 hex digits"));
    }
    if !sightings.iter().flat_map(|it| &it.branches).all(|branch| branch.is_well_formed()) {
        let rule = "a branch's commits are 4 to 64 hex digits, and its paths stay in the project";
        return Err(Code::InvalidSighting.error(rule));
    }
    if serde_json::to_vec(sightings)?.len() > MAX_SIGHTINGS_BYTES {
        let rule = format!("a push's sightings have at most {MAX_SIGHTINGS_BYTES} bytes");
        return Err(Code::InvalidSighting.error(rule));
    }
    Ok(())
}

/// It goes into a commit's trailers as it is.
pub fn check_push_id(id: &str) -> Result<()> {
    let is_plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    if is_plain && (1..=MAX_PUSH_ID_BYTES).contains(&id.len()) {
        return Ok(());
    }
    let rule = format!("a push_id is 1 to {MAX_PUSH_ID_BYTES} letters, digits, '-' or '_'");
    Err(Code::InvalidPushId.error(rule))
}

fn valid_file(file: PushFile) -> Result<ValidFile> {
    let path: PagePath = file.path.parse()?;
    let refuse = |why: &str| Err(Code::InvalidFile.error(format!("{path}: {why}")).about(&path));
    let parent = file.parent_sha;
    let (action, text) = match (file.delete, file.moved_from.filter(|source| !source.is_empty())) {
        (true, Some(_)) => return refuse("a file is deleted or moved, not both"),
        (false, None) if file.content.is_none() => return refuse("content is missing"),
        (false, None) => (Action::Put, file.content),
        _ if parent.is_none() => return refuse("deleting or moving a page needs its parent_sha"),
        (true, None) => (Action::Delete, None),
        (false, Some(source)) => (Action::MoveFrom(source.parse()?), file.content),
    };
    if let Some(size) = text.as_ref().map(String::len).filter(|&size| size > MAX_PAGE_BYTES) {
        let message = format!("{path} has {size} bytes; a page has at most {MAX_PAGE_BYTES}");
        return Err(Code::PageTooLarge.error(message).about(path));
    }
    if file.original.as_ref().is_some_and(|original| original.len() > 2 * MAX_PAGE_BYTES) {
        return refuse("its original is over twice the size of the largest page");
    }
    let may_hold_key = text.as_deref().is_some_and(holds_key);
    let content = text
        .map(|text| store::blob_id(&text).map(|blob| Content { blob, text: Arc::new(text) }))
        .transpose()?;
    Ok(ValidFile {
        path,
        action,
        content,
        parent,
        expect_absent: file.expect_absent,
        force: file.force,
        intent: bounded(file.intent),
        original: file.original.map(Arc::new),
        may_hold_key,
        is_redacted: false,
    })
}

/// It goes into the commit's trailers, so its size has a limit.
fn bounded(mut intent: Intent) -> Intent {
    intent.undoes.truncate(MAX_UNDONE_COMMITS);
    if intent.overrides.iter().map(|name| name.len() + 3).sum::<usize>() > MAX_OVERRIDES_BYTES {
        intent.overrides = [WHOLE_PAGE.to_owned()].into();
    }
    intent
}

/// As one line of a trailer. A client's name is not its user's to correct, so none is refused.
fn declared(given: Option<String>) -> Option<String> {
    let line = one_line(&format!("{:.MAX_DECLARED_CHARS$}", given?));
    Some(line.trim().to_owned()).filter(|line| !line.is_empty())
}

/// A name or an address, less what would break a commit's author line.
fn signature(given: &str, default: &str) -> Result<String> {
    if given.chars().count() > MAX_AUTHOR_CHARS {
        let rule =
            format!("an author's name and email have at most {MAX_AUTHOR_CHARS} characters each");
        return Err(Code::InvalidAuthor.error(rule));
    }
    let cleaned = given.replace(|c: char| c.is_control() || c == '<' || c == '>', "");
    // Git trims these from both ends, and refuses a signature that has nothing else.
    let blank = cleaned.chars().all(|c| c.is_whitespace() || ".,:;\"'\\".contains(c));
    Ok(if blank { default } else { cleaned.trim() }.to_owned())
}

fn message(given: &str) -> Result<String> {
    if given.len() > MAX_MESSAGE_BYTES {
        return Err(
            Code::MessageTooLarge.error(format!("a message has at most {MAX_MESSAGE_BYTES} bytes"))
        );
    }
    let cleaned = given.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "");
    Ok(if cleaned.trim().is_empty() { "ctx push" } else { cleaned.trim() }.to_owned())
}
