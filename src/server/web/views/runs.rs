//! A repo's packs, and what is in one.

use std::collections::HashMap;
use std::ops::Range;

use actix_web::{HttpResponse, get, web};
use askama::Template;
use futures_util::TryStreamExt;
use serde::Deserialize;

use crate::model::api::{Code, PackListQuery, PackSummary};
use crate::model::run::{
    Digest, Manifest, Moment, Order, PackObject, Speech, Step, ending_summary,
};
use crate::server::blocking;
use crate::server::error::Result;
use crate::server::http::extract::Query;
use crate::server::service::RepoAccess;
use crate::server::service::packs::StoredPack;
use crate::server::web::frame::{Frame, show};
use crate::server::web::links::Links;
use crate::server::web::{links, text};

const PACKS_AT_ONCE: usize = 100;
pub const MAX_ROWS: usize = 2000;
const EXCERPT_CHARS: usize = 280;
/// Of a prompt or a reply.
const SPOKEN_CHARS: usize = 2000;
const MOMENTS_AT_ONCE: usize = 500;

#[derive(Template)]
#[template(path = "runs.html")]
struct RunsPage {
    frame: Frame,
    packs: Vec<PackSummary>,
    older: Option<String>,
}

#[derive(Template)]
#[template(path = "run.html")]
struct RunPage {
    frame: Frame,
    summary: PackSummary,
    facts: Vec<(String, String)>,
    /// The system prompt and files, under their headings.
    before: Vec<(String, Excerpt)>,
    rows: Vec<Row>,
    after: Vec<(String, Excerpt)>,
    places_prompts: bool,
    places_replies: bool,
    older: Option<String>,
    newer: Option<String>,
}

enum Row {
    Step(StepCard),
    Spoken(Spoken),
    Ending(Excerpt),
}

struct Spoken {
    /// `None` for the agent.
    role: Option<String>,
    is_rewound: bool,
    text: Excerpt,
    expansions: Vec<Excerpt>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Parameters {
    /// How many of the first prompts, steps and replies to leave out.
    skip: usize,
}

#[derive(Template)]
#[template(path = "text.html")]
struct TextPage {
    frame: Frame,
    pack: Digest,
    title: String,
    text: String,
}

/// The beginning of each text in a pack.
pub struct Excerpts {
    run: String,
    texts: HashMap<Digest, String>,
}

pub struct Excerpt {
    pub text: String,
    /// Where all of it is, if this is not.
    pub whole: Option<String>,
}

pub struct StepCard {
    pub number: usize,
    pub name: String,
    pub marks: Vec<&'static str>,
    pub parameters: Excerpt,
    pub result: Option<Excerpt>,
    pub expansions: Vec<Excerpt>,
}

#[get("/r/{id}/runs")]
pub async fn list(
    frame: Frame,
    repo: RepoAccess,
    Query(PackListQuery { before, .. }): Query<PackListQuery>,
) -> Result<HttpResponse> {
    let query = PackListQuery { before, limit: Some(PACKS_AT_ONCE + 1) };
    let mut packs = repo.list_packs(&query).await?.packs;
    let older = (packs.len() > PACKS_AT_ONCE).then(|| {
        let last = packs[PACKS_AT_ONCE - 1].hash.short();
        links::with_query(&frame.to.section("runs"), &[("before", &last)])
    });
    packs.truncate(PACKS_AT_ONCE);
    show(|| RunsPage { frame, packs, older }).await
}

#[get("/r/{id}/runs/{name}")]
pub async fn run(
    frame: Frame,
    repo: RepoAccess,
    names: web::Path<(String, String)>,
    Query(Parameters { skip }): Query<Parameters>,
) -> Result<HttpResponse> {
    let StoredPack { summary, pack } = repo.pack(&names.1).await?;
    let (order, pack) = blocking::read(move || Ok((Order::of(&pack.manifest), pack))).await?;
    let skip = skip.min(order.moments.len());
    let shown = skip..order.moments.len().min(skip + MOMENTS_AT_ONCE);

    // For each text, the moments that show it or a share of it.
    let (mut readers, mut spoken) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
    for at in shown.clone() {
        let speech = match &order.moments[at] {
            Moment::Prompt { prompt, .. } => Speech::whole(prompt.content_ref),
            Moment::Speech { speech, .. } => speech.clone(),
            Moment::Ending(notice) => Speech::whole(*notice),
            Moment::Step(_) => continue,
        };
        readers.entry(speech.text).or_default().push((at, speech));
    }
    let texts = Excerpts::read_with(&repo, &frame.to, pack.hash, |object| {
        let Some(readers) = readers.get(&object.hash) else { return };
        let lines = Vec::from_iter(object.content.split('\n'));
        for (at, speech) in readers {
            let own = speech.among(&lines).iter().flat_map(|line| line.chars().chain(['\n']));
            spoken.insert(*at, String::from_iter(own.take(SPOKEN_CHARS + 2)));
        }
    });
    let texts = texts.await?;
    show(move || RunPage::new(frame, summary, &pack.manifest, (order, shown), &texts, &spoken))
        .await
}

/// One of a pack's texts in full, as plain text.
#[get("/r/{id}/runs/{name}/{content}")]
pub async fn content(
    repo: RepoAccess,
    names: web::Path<(String, String, String)>,
) -> Result<HttpResponse> {
    let (_, whole) = read_text(&repo, &names.1, &names.2).await?;
    Ok(HttpResponse::Ok().content_type("text/plain; charset=utf-8").body(whole))
}

#[get("/r/{id}/runs/{name}/texts/{content}")]
pub async fn whole_text(
    frame: Frame,
    repo: RepoAccess,
    names: web::Path<(String, String, String)>,
) -> Result<HttpResponse> {
    let (pack, text) = read_text(&repo, &names.1, &names.2).await?;
    show(move || TextPage { frame, pack, title: "Whole text".into(), text }).await
}

#[get("/r/{id}/runs/{name}/steps/{number}")]
pub async fn whole_step(
    frame: Frame,
    repo: RepoAccess,
    names: web::Path<(String, String, String)>,
) -> Result<HttpResponse> {
    let StoredPack { pack, .. } = repo.pack(&names.1).await?;
    let step = names.2.parse().ok().and_then(|number: usize| pack.manifest.steps.get(number));
    let step = step.ok_or_else(|| Code::ContentNotFound.error("the run has no such step"))?;
    let (title, text) =
        (format!("Step {}: {}", names.2, step.name()), step.parameters.as_str().to_owned());
    show(move || TextPage { frame, pack: pack.hash, title, text }).await
}

/// With the pack's hash.
async fn read_text(repo: &RepoAccess, pack: &str, hash: &str) -> Result<(Digest, String)> {
    let unknown = || Code::ContentNotFound.error("the run has no such text");
    let hash = hash.parse().map_err(|_| unknown())?;
    let StoredPack { pack, .. } = repo.pack(pack).await?;
    if !pack.manifest.contents().contains(&hash) {
        return Err(unknown());
    }
    Ok((pack.hash, repo.pack_content(&pack.hash.hex(), hash).await?))
}

impl RunPage {
    /// `spoken` has the start of what each moment that is shown says.
    fn new(
        frame: Frame,
        summary: PackSummary,
        manifest: &Manifest,
        (order, shown): (Order, Range<usize>),
        texts: &Excerpts,
        spoken: &HashMap<usize, String>,
    ) -> Self {
        let Manifest { model, environment, inputs, steps, .. } = manifest;
        let Order { moments, outputs, places_prompts, places_replies } = order;
        let known = [
            ("model", model.identifier.as_str()),
            ("parameters", model.parameters.as_str()),
            ("os", &environment.os),
            ("runtime", &environment.runtime),
            ("folder", &manifest.folder),
        ];
        let tools = environment.tool_versions.iter().map(|(tool, version)| (&**tool, &**version));
        let facts = known.into_iter().chain(tools).filter(|(_, value)| !is_blank(value));
        let system = manifest.system_prompt.map(|hash| ("System prompt".to_owned(), hash));
        let inputs = inputs.iter().map(|file| (format!("Input {}", file.name), file.content_ref));
        let outputs =
            outputs.iter().map(|file| (format!("Output {}", file.name), file.content_ref));
        let excerpt = |(name, hash)| (name, texts.of(hash));
        let row = |at: usize| {
            let (role, hash, is_rewound, expansions) = match &moments[at] {
                Moment::Step(step) => return Some(Row::Step(texts.card(*step, &steps[*step]))),
                Moment::Ending(notice) => {
                    let text = text::clip(ending_summary(spoken.get(&at)?), EXCERPT_CHARS);
                    return Some(Row::Ending(Excerpt { text, whole: Some(texts.url(*notice)) }));
                }
                Moment::Speech { speech, is_rewound } => (None, speech.text, *is_rewound, &[][..]),
                Moment::Prompt { prompt, is_rewound } => (
                    Some(prompt.role.clone()),
                    prompt.content_ref,
                    *is_rewound,
                    &prompt.expansions[..],
                ),
            };
            let start = spoken.get(&at).filter(|text| role.is_some() || !text.trim().is_empty())?;
            let start = start.strip_suffix('\n').unwrap_or(start);
            let text = text::clip(start, SPOKEN_CHARS);
            let text = Excerpt { whole: (text != start).then(|| texts.url(hash)), text };
            let expansions = expansions.iter().take(MAX_ROWS).map(|&hash| texts.of(hash)).collect();
            Some(Row::Spoken(Spoken { role, is_rewound, text, expansions }))
        };
        let from = |skip: usize| links::with_query(&texts.run, &[("skip", skip.to_string())]);
        let (is_first, is_last) = (shown.start == 0, shown.end == moments.len());
        let before = system.into_iter().chain(inputs).filter(|_| is_first);
        let after = outputs.filter(|_| is_last);
        Self {
            frame,
            summary,
            facts: facts.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
            before: before.take(MAX_ROWS).map(excerpt).collect(),
            rows: shown.clone().filter_map(row).collect(),
            after: after.take(MAX_ROWS).map(excerpt).collect(),
            places_prompts,
            places_replies,
            older: (!is_first).then(|| from(shown.start.saturating_sub(MOMENTS_AT_ONCE))),
            newer: (!is_last).then(|| from(shown.end)),
        }
    }
}

impl Excerpts {
    pub async fn read(repo: &RepoAccess, to: &Links, pack: Digest) -> Result<Self> {
        Self::read_with(repo, to, pack, |_| {}).await
    }

    /// `see` is shown each text in full.
    async fn read_with(
        repo: &RepoAccess,
        to: &Links,
        pack: Digest,
        mut see: impl FnMut(&PackObject),
    ) -> Result<Self> {
        let (_, mut batches) = repo.pack_bundle(&pack.hex()).await?;
        let mut texts = HashMap::new();
        while let Some(batch) = batches.try_next().await? {
            batch.iter().for_each(&mut see);
            texts.extend(
                batch.iter().map(|one| (one.hash, text::clip(&one.content, EXCERPT_CHARS))),
            );
        }
        Ok(Self { run: to.run(&pack.short()), texts })
    }

    pub fn card(&self, number: usize, step: &Step) -> StepCard {
        let parameters =
            Some(step.parameters.as_str()).filter(|json| !is_blank(json)).unwrap_or_default();
        let text = text::clip(parameters, 4 * EXCERPT_CHARS);
        StepCard {
            number,
            name: step.name().to_owned(),
            marks: step.marks(),
            parameters: Excerpt {
                whole: (text != parameters).then(|| format!("{}/steps/{number}", self.run)),
                text,
            },
            result: step.output_ref.map(|hash| self.of(hash)),
            expansions: step.expansions.iter().map(|&hash| self.of(hash)).collect(),
        }
    }

    fn of(&self, hash: Digest) -> Excerpt {
        let text = self.texts.get(&hash).cloned().unwrap_or_default();
        let is_clipped = text.chars().count() > EXCERPT_CHARS;
        Excerpt { text, whole: is_clipped.then(|| self.url(hash)) }
    }

    fn url(&self, text: Digest) -> String {
        format!("{}/texts/{}", self.run, text.hex())
    }
}

fn is_blank(json: &str) -> bool {
    matches!(json, "" | "{}" | "null")
}
