//! Taking over Contexo's checkouts, and refusing a server that is too old.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};

use crate::mock::Mock;
use crate::pages::{BILLING, assert_has, path, team};
use crate::support::{SHARED_KEY, Server, stdout_of};
use crate::workspace::Workspace;

/// The whole state, with the changes that were saved since.
pub fn sync_state(workspace: &Workspace) -> Value {
    let read = |name: &str| {
        let json = fs::read(workspace.root().join(".contexo/.sync").join(name)).ok()?;
        Some(serde_json::from_slice::<Value>(&json).unwrap())
    };
    let mut state = read("state.json").unwrap();
    if let Some(changes) = read("changes.json") {
        state["ctx"] = changes["ctx"].clone();
        let pages = changes["pages"].as_object().unwrap().clone();
        state["pages"].as_object_mut().unwrap().extend(pages);
    }
    state
}

/// Rewrites the state as Contexo does, recording the last pull's commit for every page.
fn sync_with_contexo(workspace: &Workspace) {
    let state = sync_state(workspace);
    let head = &state["ctx"]["last_pull"];
    let shas: BTreeMap<_, _> =
        state["pages"].as_object().unwrap().keys().map(|path| (path, head)).collect();
    workspace.write(
        ".contexo/.sync/state.json",
        json!({"last_pull_sha": head, "page_shas": shas}).to_string(),
    );
    fs::remove_dir_all(workspace.root().join(".contexo/.sync/objects")).unwrap();
}

#[test]
fn a_server_that_is_too_old_gets_one_message_and_no_write() {
    // Contexo's server advertises nothing.
    for capabilities in [None, Some("pages.at,push.merge,push.delete,sections,search")] {
        let (server, ann, _) = team();
        let url = server.url.clone();
        let old = Mock::start(move |request| {
            let mut response = request.forward(&url);
            response.headers.retain(|(name, _)| name != "x-contexo-capabilities");
            response
                .headers
                .extend(capabilities.map(|it| ("x-contexo-capabilities".into(), it.into())));
            Some(response)
        });
        old.serve(&ann, "ann");
        ann.edit("billing", "monthly", "yearly");
        for command in ["pull", "push -y", "changes", "log", "blame billing", "members"] {
            let said = ann.fails(10, &Vec::from_iter(command.split(' ')));
            assert_has(&said, &["is not a ctxd of 0.9.0 or later", "upgrade"]);
        }
        assert_eq!(server.repo("acme").read(&path("billing")), BILLING);
        assert_has(&ann.ok(&["search", "yearly"]), &["this checkout only", "## Decision"]);
    }
}

#[test]
fn the_bases_of_a_checkout_that_contexo_synced_are_fetched() {
    let (_server, ann, bo) = team();
    ann.put("other", "## A\n").push();
    bo.pull();
    sync_with_contexo(&bo);
    ann.edit("billing", "monthly", "yearly").push();
    bo.edit("billing", "Three", "Five");
    assert_eq!(bo.json(&["status", "--offline"])["local"][0]["change"], "unknown");
    bo.pull();
    assert_eq!(bo.page("billing"), BILLING.replace("monthly", "yearly").replace("Three", "Five"));
}

#[test]
#[ignore = "needs CTX_FIXTURES"]
fn a_real_contexo_checkout_keeps_its_unpushed_edit_and_pushes_it() {
    let (server, owner) = (Server::start(), Workspace::empty());
    let archive = Path::new(&env::var_os("CTX_FIXTURES").unwrap()).join("takeover/contexo.tar.gz");
    let folder = owner.root().parent().unwrap().to_owned();
    stdout_of(Command::new("tar").arg("-xzf").arg(archive).arg("-C").arg(&folder));
    server.import(&folder.join("contexo-data/acme"), "acme");
    let edited = owner.page("billing");
    owner.ok(&["login", "--server", &server.url, "--token", SHARED_KEY]);
    assert_eq!(
        owner.json(&["status"])["local"],
        json!([{"path": path("billing"), "change": "edited"}])
    );
    owner.pull();
    assert_eq!(owner.page("billing"), edited);
    assert_has(&owner.push(), &["[EDIT] wiki/concepts/billing.md  ~ Decision", "Pushed 1 page(s)"]);
    assert_eq!(server.repo("acme").read(&path("billing")), edited);
}
