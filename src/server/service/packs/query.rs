//! The arguments of the pack routes, as a query string spells them.

use std::{fmt::Display, str::FromStr};

use serde::Deserialize;
use utoipa::IntoParams;

use crate::{
    model::run::drift::Options,
    server::{
        error::{Error, Result},
        service::query::{flag, limit, text},
    },
};

#[derive(Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct PackListQuery {
    /// How many packs at most; 50 by default, and never over 1000.
    #[serde(deserialize_with = "limit")]
    pub limit: Option<usize>,
    /// Only packs older than this one.
    #[serde(deserialize_with = "text")]
    pub before: Option<String>,
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct UploadQuery {
    /// A label to move to the pack.
    #[serde(deserialize_with = "text")]
    pub label: Option<String>,
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct DriftQuery {
    /// The reference pack: a hash, a prefix of one, or a label.
    pub a: String,
    /// The pack to compare with it.
    pub b: String,
    /// Compare step N with step N.
    #[serde(deserialize_with = "flag")]
    pub positional: bool,
    /// Add the diff of each text that differs.
    #[serde(deserialize_with = "flag")]
    pub verbose: bool,
    /// Drift types to leave out, with commas between them.
    pub ignore: String,
    /// Parameter paths to leave out, with commas between them.
    pub ignore_param: String,
}

impl DriftQuery {
    pub(super) fn names(&self) -> Result<[&str; 2]> {
        if self.a.is_empty() || self.b.is_empty() {
            return Err(Error::invalid("invalid_query", "name the two packs with a= and b="));
        }
        Ok([&self.a, &self.b])
    }

    pub(super) fn options(&self) -> Result<Options> {
        Ok(Options {
            positional: self.positional,
            ignore: list(&self.ignore)?,
            ignore_params: list(&self.ignore_param)?,
        })
    }
}

fn list<T: FromStr<Err: Display>>(text: &str) -> Result<Vec<T>> {
    let items = text.split(',').map(str::trim).filter(|item| !item.is_empty());
    items.map(|item| item.parse().map_err(|error| Error::invalid("invalid_query", error))).collect()
}
