//! The screens for people and their tokens.

use std::thread;

use crate::browser::{Browser, all, first, team, unescaped, words};
use crate::support::Server;

#[test]
fn a_newcomer_is_told_to_install_ctx_from_the_teams_release_or_else_to_build_it() {
    let url = "https://[::1]:8443/ctx%20sync";
    let installers = [
        format!("curl -fsSL '{url}/install.sh' | sh -s '{url}'"),
        format!("& ([scriptblock]::Create((irm '{url}/install.ps1'))) '{url}'"),
    ];
    let build = ["cargo install --locked --path . --no-default-features --features client".into()];
    for (setting, lines) in [(format!("{url}/"), &installers[..]), (String::new(), &build)] {
        let server = Server::start_with(&[("CTXD_RELEASE_URL", &setting)]);
        let ann = server.add_user("ann");
        ann.post("/v1/repos", &serde_json::json!({"id": "acme"})).expect(201);
        let (ann, bob) = (Browser::signed_in(&ann), Browser::new(&server.url));
        let team = ann.read("/r/acme/team");
        let link = first(r"(/join/ctxi_\w+)", ann.submit(&team, "Make an invite", &[]).text());
        let typed = [("name", "Bob"), ("email", "bob@example.com")];
        let welcome = bob.submit(&bob.read(&link), "Make my account", &typed);
        for page in [&team, welcome.text()] {
            let shown = all(r#"<pre class="paste install">([^<]*)</pre>"#, page);
            assert_eq!(Vec::from_iter(shown.iter().map(|line| unescaped(line))), lines);
        }
    }
}

#[test]
fn an_address_of_the_release_that_cannot_be_pasted_into_a_shell_is_refused() {
    for url in ["example.com", "https://", "https://a/it's", "https://a/b c", "https://a/?b=c"] {
        let refusal = Server::stopped(&[("CTXD_RELEASE_URL", url)]).fail(&["user", "list"]);
        assert!(refusal.contains("release_url"), "{refusal}");
    }
}

#[test]
fn a_form_that_is_sent_twice_acts_once_and_shows_its_secret_once() {
    let (server, repo, ann) = team();
    let twice = |browser: &Browser, html: &str, mark: &str, typed: &[(&str, &str)]| {
        thread::scope(|scope| {
            [(); 2]
                .map(|()| scope.spawn(|| browser.submit(html, mark, typed)))
                .map(|it| it.join().unwrap())
        })
    };
    let secret = |pattern: &str, replies: &[crate::support::Reply; 2]| {
        let (repeats, firsts): (Vec<_>, Vec<_>) =
            replies.iter().map(|it| it.text()).partition(|it| it.contains("not shown twice"));
        assert!(repeats.len() == 1 && all(pattern, repeats[0]).is_empty());
        first(pattern, firsts[0])
    };
    let invites =
        twice(&ann, &ann.read("/r/acme/team"), "Make an invite", &[("single_use", "true")]);
    let link = secret(r"(/join/ctxi_\w+)", &invites);
    assert_eq!(repo.column("invite-keys", "keys", "id").len(), 1);

    let mut bob = Browser::new(&server.url);
    let welcomes = twice(
        &bob,
        &bob.read(&link),
        "Make my account",
        &[("name", "Bob"), ("email", "bob@example.com")],
    );
    let account = server.with_token(&secret(r"(ctxp_\w+)", &welcomes));
    bob.keep(&welcomes[1]);
    secret(r"(ctxp_\w+)", &twice(&bob, &bob.read("/tokens"), "Make a token", &[]));
    assert_eq!(account.get("/v1/pats").ok()["pats"].as_array().unwrap().len(), 2);
}

#[test]
fn the_form_that_made_an_account_lets_nobody_in_after_signing_out() {
    let (server, _, ann) = team();
    let invite = ann.submit(&ann.read("/r/acme/team"), "Make an invite", &[]);
    let mut bob = Browser::new(&server.url);
    let form = bob.read(&first(r"(/join/ctxi_\w+)", invite.text()));
    let join = |browser: &Browser| {
        browser.submit(&form, "Make my account", &[("name", "Bob"), ("email", "bob@example.com")])
    };
    bob.keep(&join(&bob));
    bob.read("/r/acme");
    bob.post("/sign-out", &[]);

    let replay = join(&Browser::new(&server.url));
    assert!(replay.text().contains("sign in instead") && !replay.text().contains("ctxp_"));
    assert!(!replay.headers.contains_key("set-cookie"));
}

#[test]
fn team_tells_administrators_and_disabled_accounts_from_members() {
    let (server, _, ann) = team();
    for name in ["root", "boss"] {
        server.run(&["user", "add", &format!("{name}@example.com"), "--name", name, "--admin"]);
    }
    server.add_user("bo");
    for name in ["root", "bo"] {
        server.add_member("acme", name, "reader");
    }
    server.run(&["user", "disable", "bo@example.com"]);
    let html = ann.read("/r/acme/team");
    for row in [
        "root@example.com administrator",
        "boss@example.com administrator",
        "bo@example.com disabled",
    ] {
        assert!(words(&html).contains(row), "{row}");
    }
    assert_eq!(all("Role of (\\w+)", &html), ["ann", "bo"]);
}

#[test]
fn a_list_that_is_cut_says_so() {
    let (_server, repo, ann) = team();
    let numbered = |form: fn(usize) -> String| (0..45).map(form).collect::<String>();
    let sections = numbered(|at| format!("## Part {at}\ntext {at}\n"));
    let head = format!("---\ntags: [{}]\n---\n", numbered(|at| format!("t{at},")));
    repo.save("a.md", &format!("{head}{sections}"));
    repo.save("a.md", &head);
    assert_eq!(all(r"<bdi>(Part \d+)", &ann.read("/r/acme/pages/a.md")).len(), 45);
    let rest = first(r#"href="([^"]+)">and 5 more"#, &ann.read("/r/acme"));
    assert_eq!(all(r"(t\d+) <small>", &ann.read(&rest)).len(), 45);
}
