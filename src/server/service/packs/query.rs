//! The arguments of a comparison of two packs.

use std::{fmt::Display, str::FromStr};

use crate::{
    model::{api::DriftQuery, run::drift::Options},
    server::error::{Error, Result},
};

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
