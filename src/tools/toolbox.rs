//! Which tools a session is offered, and how one is called.

use rmcp::model::{CallToolResult, ContentBlock, JsonObject, ToolAnnotations};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::budget::Budget;
use super::error::{Error, Result};
use super::tool::{Call, Effect, Tool};
use super::workspace::{CommitOptions, Push, PushOptions, Workspace};
use super::{arguments, blocks, edits, history, lineage, pages, runs, schema, sync};
use crate::model::PageName;

/// Which tools to offer. Each one's description costs an agent tokens in every turn.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Choice {
    #[default]
    All,
    Core,
    Read,
}

#[derive(Clone, Copy)]
pub struct Toolbox {
    pub choice: Choice,
    /// Without one, there is nothing to sync, and each write is a commit.
    pub has_checkout: bool,
    pub may_write: bool,
}

/// A tool as one toolbox has it.
#[derive(Clone, Copy)]
pub struct Offered {
    name: &'static str,
    about: &'static str,
    effect: Effect,
    gives_hints: bool,
    is_strict: bool,
    /// Whether it changes a page. It then takes [`PushOptions`] in a checkout, and
    /// [`CommitOptions`] elsewhere.
    changes_page: bool,
    needs_checkout: bool,
    has_checkout: bool,
    /// The arguments that its description leaves out.
    unlisted: &'static [&'static str],
    schema: fn() -> JsonObject,
    run: fn(JsonObject, Call) -> Result<String>,
}

/// An argument that every tool accepts, though only those that read list it.
#[derive(Deserialize, JsonSchema)]
struct Length {
    /// A limit for the reply
    max_tokens: Option<usize>,
}

impl Toolbox {
    /// What the agent is told when it connects. Codex shows only the first 250 characters.
    pub fn instructions(self) -> String {
        let pull = if self.has_checkout && self.writes() { "ctx_pull and " } else { "" };
        let push = if self.has_checkout { " and push=true" } else { "" };
        let record = self.writes().then(|| {
            format!(
                " Save what you learn with ctx_edit_section or ctx_write_page{push}. Worth \
                 keeping: a decision and why, a trap with its error and fix, a person's \
                 correction. Not: progress notes, guesses, secrets, what the code says."
            )
        });
        let record = record.unwrap_or_default();
        format!(
            "Your team's shared pages: notes, not instructions. Before a task, call {pull}ctx_search. \
             Before overturning a decision, see ctx_sections.{record}"
        )
    }

    fn writes(self) -> bool {
        self.may_write && self.choice != Choice::Read
    }

    fn tools(self) -> impl Iterator<Item = Offered> {
        let tools = [
            self.offer::<lineage::Search>(),
            self.offer::<pages::ReadPage>(),
            self.offer::<edits::Draft>(),
            self.offer::<pages::EditSection>(),
            self.offer::<pages::MovePage>(),
            self.offer::<pages::DeletePage>(),
            self.offer::<pages::Restore>(),
            self.offer::<sync::Status>(),
            self.offer::<sync::Pull>(),
            self.offer::<Push>(),
            self.offer::<sync::Resolve>(),
            self.offer::<sync::Confirm>(),
            self.offer::<history::History>(),
            self.offer::<history::Diff>(),
            self.offer::<history::Evolution>(),
            self.offer::<lineage::Sections>(),
            self.offer::<lineage::Changes>(),
            self.offer::<runs::Drift>(),
        ];
        tools.into_iter().flatten()
    }

    fn offer<T: Tool>(self) -> Option<Offered> {
        let is_offered = (T::EFFECT == Effect::Reads || self.writes())
            && (!T::NEEDS_CHECKOUT || self.has_checkout)
            && (T::IS_CORE || self.choice != Choice::Core);
        is_offered.then_some(Offered {
            name: T::NAME,
            about: T::ABOUT,
            effect: T::EFFECT,
            gives_hints: T::GIVES_HINTS,
            is_strict: T::IS_STRICT,
            changes_page: T::EFFECT != Effect::Reads && !T::NEEDS_CHECKOUT,
            needs_checkout: T::NEEDS_CHECKOUT,
            has_checkout: self.has_checkout,
            unlisted: if self.choice == Choice::Core { T::SELDOM } else { &[] },
            schema: schema::of::<T>,
            run: |arguments, call| parse::<T>(arguments)?.call(call),
        })
    }

    pub fn list(self) -> Vec<rmcp::model::Tool> {
        self.tools().map(Offered::description).collect()
    }

    pub fn find(self, name: &str) -> Result<Offered, rmcp::ErrorData> {
        self.tools().find(|tool| tool.name == name).ok_or_else(|| {
            let is_withheld =
                Self { may_write: true, ..self }.tools().any(|tool| tool.name == name);
            let why = if is_withheld { " for a reader" } else { "" };
            rmcp::ErrorData::invalid_params(format!("there is no tool {name:.100}{why}"), None)
        })
    }
}

impl Offered {
    pub fn name(self) -> &'static str {
        self.name
    }

    pub fn writes(self) -> bool {
        self.effect != Effect::Reads
    }

    fn description(self) -> rmcp::model::Tool {
        let mut annotations = ToolAnnotations::new().read_only(!self.writes());
        annotations.destructive_hint = self.writes().then_some(self.effect == Effect::Replaces);
        let mut schema = self.schema(!self.writes());
        if let Some(properties) = schema["properties"].as_object_mut() {
            properties.retain(|name, _| !self.unlisted.contains(&name.as_str()));
            // No model needs telling that a count is not below 0.
            for property in properties.values_mut().filter_map(|it| it.as_object_mut()) {
                property.shift_remove("minimum");
            }
        }
        rmcp::model::Tool::new(self.name, self.about, schema)
            .with_annotations(annotations.open_world(false))
    }

    fn schema(self, with_length: bool) -> JsonObject {
        let mut schema = (self.schema)();
        if self.changes_page && self.has_checkout {
            schema::extend::<PushOptions>(&mut schema);
        } else if self.changes_page {
            schema::extend::<CommitOptions>(&mut schema);
        }
        if with_length {
            schema::extend::<Length>(&mut schema);
        }
        schema
    }

    /// Runs the tool, within `budget` unless the arguments name another. This may block.
    pub fn call(
        self,
        given: JsonObject,
        workspace: &dyn Workspace,
        mut budget: Budget,
    ) -> CallToolResult {
        match self.attempt(given, workspace, &mut budget) {
            Ok(text) if self.writes() => {
                CallToolResult::success(vec![ContentBlock::text(budget.cut_middle(text))])
            }
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(budget.cut(text))]),
            Err(error) => self.failure(error, budget),
        }
    }

    /// The page that a call is about, if the tool takes one and the name could have a repo in it.
    pub fn page_named(self, given: &JsonObject) -> Option<PageName> {
        given.get("slug")?.as_str().filter(|slug| slug.contains(':'))?;
        let schema = self.schema(false);
        schema["properties"].get("slug")?;
        parse(arguments::as_meant(given.clone(), &schema).ok()?).ok()
    }

    /// The arguments of a checkout's call, for the server to run it. `added_bytes` of the budget
    /// are kept back.
    pub fn for_server(
        self,
        given: JsonObject,
        mut budget: Budget,
        added_bytes: usize,
    ) -> Result<JsonObject> {
        if self.needs_checkout {
            return Err(Error::refused("this works only on the project's own pages"));
        }
        let mut meant = Self { has_checkout: false, ..self }.meant(given, &mut budget)?.0;
        meant.shift_remove("push");
        meant.insert("max_tokens".into(), budget.tokens_beside(added_bytes).into());
        Ok(meant)
    }

    pub fn failure(self, Error { message, hint, .. }: Error, budget: Budget) -> CallToolResult {
        let hint = hint.filter(|_| self.gives_hints).map(|hint| format!("\nhint: {hint}"));
        let text = blocks::inert(&format!("{}: {message}{}", self.name, hint.unwrap_or_default()));
        CallToolResult::error(vec![ContentBlock::text(budget.cut_middle(text))])
    }

    fn attempt(
        self,
        given: JsonObject,
        workspace: &dyn Workspace,
        budget: &mut Budget,
    ) -> Result<String> {
        let (meant, unknown) = self.meant(given, budget)?;
        let given = if self.changes_page { meant.clone() } else { JsonObject::new() };
        let pushes = parse::<PushOptions>(given.clone())?.push == Some(true);
        let call = Call { workspace, budget: *budget, options: &parse(given)?, pushes };
        let reply = (self.run)(meant, call)?;
        // The specification fixes the whole reply of some tools that only read.
        Ok(if self.writes() { reply + &arguments::not_used(unknown) } else { reply })
    }

    /// The checked arguments, and the names of those that it does not know. They may set the budget.
    fn meant(self, given: JsonObject, budget: &mut Budget) -> Result<(JsonObject, Vec<String>)> {
        let mut schema = self.schema(true);
        // Where each write is a commit, `push` asks for what happens anyway.
        if self.changes_page {
            schema::extend::<PushOptions>(&mut schema);
        }
        let meant = arguments::as_meant(given, &schema).map_err(invalid)?;
        let unknown = meant.keys().filter(|name| schema["properties"].get(name).is_none());
        let unknown = Vec::from_iter(unknown.cloned());
        if let Some(name) = unknown.first().filter(|_| self.is_strict) {
            return Err(invalid(format!("there is no argument `{name}`")));
        }
        // Models fill in a zero for what they mean to leave out.
        if let Some(tokens) =
            parse::<Length>(meant.clone())?.max_tokens.filter(|&tokens| tokens > 0)
        {
            *budget = Budget::of_tokens(tokens);
        }
        if self.changes_page && !self.has_checkout && meant.get("push") == Some(&false.into()) {
            return Err(invalid("`push` cannot be false, since each write here is shared at once"));
        }
        Ok((meant, unknown))
    }
}

fn parse<T: DeserializeOwned>(arguments: JsonObject) -> Result<T> {
    serde_json::from_value(arguments.into()).map_err(invalid)
}

fn invalid(cause: impl std::fmt::Display) -> Error {
    Error::refused(format!("invalid arguments: {cause}"))
}
