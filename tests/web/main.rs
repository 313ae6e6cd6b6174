//! The web view as a browser meets it: the real binary, over HTTP.

#[path = "../support/mod.rs"]
mod support;

#[path = "../ops/issuer.rs"]
#[allow(dead_code, reason = "the tests of the API use the rest")]
mod issuer;

mod access;
mod arranging;
mod browser;
mod commits;
mod editing;
mod escaping;
mod grid;
mod history;
mod links;
mod markdown;
mod marks;
mod oauth;
mod open;
mod pictures;
mod protection;
mod review;
mod sessions;
mod team;
mod uploads;
mod views;
mod warnings;
