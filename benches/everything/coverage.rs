//! All that the programs offer, each as a pattern that one of the steps must fit.

use std::path::Path;

use regex::{Regex, escape};

use crate::browser::all;
use crate::site::Site;
use crate::step::{Kind, Step};
use crate::support::git;

/// What is neither timed nor left out with a reason.
pub fn missing(steps: &[Step], site: &mut Site) -> Vec<String> {
    let named = steps.iter().filter(|step| step.kind != Kind::Untimed);
    let lines = String::from_iter(named.map(|step| format!("{} {}\n", step.request, step.input)));
    let lists = [commands(), hooks(site), tools(site), api_routes(site), web_routes()];
    assert!(lists.iter().all(|list| !list.is_empty()));
    let is_missing = |it: &String| !Regex::new(&format!("(?m)^{it}")).unwrap().is_match(&lines);
    lists.concat().into_iter().filter(is_missing).collect()
}

/// A test keeps this page the same as `ctx --help`.
fn commands() -> Vec<String> {
    let names = all("(?m)^#+ ctx (.*)", include_str!("../../docs/reference/ctx.md"));
    names.iter().map(|name| format!("(ctx|new) {name} ")).collect()
}

/// Claude Code has every event. The other hosts have other names for some of them.
fn hooks(site: &Site) -> Vec<String> {
    let events = all(r#""([A-Z]\w+)": \["#, &site.checkout.read(".claude/settings.json"));
    events.iter().map(|event| format!(r#"ctx .*"hook_event_name": "{event}""#)).collect()
}

fn tools(site: &mut Site) -> Vec<String> {
    let ways = ["tool", "http"].into_iter().zip(&mut site.agents);
    ways.flat_map(|(way, agent)| {
        agent.tool_names().into_iter().map(move |it| format!("{way} {it} "))
    })
    .collect()
}

fn api_routes(site: &Site) -> Vec<String> {
    let document = site.owner.get("/openapi.json").ok();
    let paths = document["paths"].as_object().unwrap().iter();
    let methods = paths.flat_map(|(path, item)| {
        item.as_object().unwrap().keys().map(|method| route(r"api\S*", method, path))
    });
    methods.collect()
}

/// The web view has no table of its routes, so they are read from its source.
fn web_routes() -> Vec<String> {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/server/web");
    let text = git(&source, &["grep", "--no-index", "-h", r"^#\["]);
    let attribute = Regex::new(r#"#\[(\w+)\("(/[^"]*)""#).unwrap();
    attribute.captures_iter(&text).map(|it| route("(web|guest)", &it[1], &it[2])).collect()
}

fn route(way: &str, method: &str, path: &str) -> String {
    let segment = |it: &str| if it.starts_with('{') { "[^/? ]+".into() } else { escape(it) };
    let path = Vec::from_iter(path.split('/').map(segment)).join("/");
    format!("{way} {} {path}[? ]", method.to_uppercase())
}
