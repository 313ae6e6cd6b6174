//! Arguments that several commands take.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::de::DeserializeOwned;

use super::Ui;
use crate::client::error::Result;
use crate::client::ops::read::history::PageHistory;
use crate::model::api::CommitFilter;
use crate::model::diff::Detail;
use crate::model::render::DiffStyle;
use crate::model::{PageName, PageType, api};

#[derive(clap::Args)]
pub struct PageArgs {
    /// The page's slug, or its path
    pub slug: String,
    /// Needed when the slug exists under several types
    #[arg(long = "type", value_name = "TYPE")]
    pub kind: Option<PageType>,
}

#[derive(clap::Args)]
pub struct Limit {
    /// List at most this many
    #[arg(short = 'n', long, value_name = "N", allow_negative_numbers = true)]
    limit: Option<i64>,
}

#[derive(clap::Args)]
pub struct Filter {
    /// Only commits by this name or email
    #[arg(long, value_name = "WHO")]
    author: Option<String>,
    /// Only commits made through this agent, or with no name through any
    #[arg(long, value_name = "NAME", num_args = 0..=1, default_missing_value = "*")]
    agent: Option<String>,
    /// Only commits of this run
    #[arg(long, value_name = "ID")]
    run: Option<String>,
}

#[derive(clap::Args)]
pub struct ViewOptions {
    /// Name the commit where each heading first appeared; `ctx blame` follows a section through renames
    #[arg(long)]
    pub blame: bool,
    /// Show the changed lines, with the changed words highlighted
    #[arg(short, long)]
    pub patch: bool,
    /// How much to give: everything, the changed lines, or line counts
    #[arg(long, value_parser = one_of::<Detail>(["full", "changes", "summary"]))]
    pub detail: Option<Detail>,
    /// Only this section
    #[arg(long, value_name = "HEADING")]
    pub section: Option<String>,
}

impl PageArgs {
    pub fn name(&self) -> PageName {
        PageName { slug: self.slug.clone(), kind: self.kind }
    }

    pub fn subject(&self, ui: &Ui) -> Result<PageHistory> {
        PageHistory::in_any_repo(&ui.project()?, &self.name())
    }
}

impl Limit {
    pub fn get(&self) -> Option<usize> {
        api::limit_of(self.limit)
    }
}

impl From<Filter> for CommitFilter {
    fn from(Filter { author, agent, run }: Filter) -> Self {
        Self { author, agent, run }
    }
}

impl ViewOptions {
    pub fn style(&self, ui: &Ui) -> DiffStyle {
        DiffStyle { patch: self.patch || self.detail == Some(Detail::Changes), colour: ui.colour }
    }
}

impl clap::ValueEnum for PageType {
    fn value_variants<'a>() -> &'a [Self] {
        &Self::ALL
    }

    fn to_possible_value(&self) -> Option<clap::builder::PossibleValue> {
        Some(self.name().into())
    }
}

/// For an enum that goes by the same names in JSON.
pub fn one_of<T: DeserializeOwned + Clone + Send + Sync + 'static>(
    names: impl Into<PossibleValuesParser>,
) -> impl TypedValueParser<Value = T> {
    names.into().try_map(|name| serde_json::from_value(name.into()))
}
