//! Every route in the server's own table, tried by every kind of caller.

use std::collections::BTreeSet;

use serde_json::json;

use crate::support::{Api, OAuthClient, Reply, Server};

/// In order: each may do all that the ones before may.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Rank {
    Nobody,
    NonMember,
    Reader,
    Member,
    Owner,
}

/// The least rank that a route serves. A new route is held to the rule for its kind.
fn needs(method: &str, path: &str) -> Rank {
    if path.starts_with("/r/") {
        return Rank::Reader;
    }
    let Some(in_repo) = path.strip_prefix("/v1/repos/{id}") else {
        let open = ["/health", "/metrics", "/openapi.json"].contains(&path)
            || path.starts_with("/.well-known/");
        return if open || path.starts_with("/v1/auth/") { Rank::Nobody } else { Rank::NonMember };
    };
    match (method, in_repo) {
        (_, route) if route.starts_with("/invite-keys") => Rank::Owner,
        ("GET", _) | ("POST", "" | "/sync/trace" | "/sync/outcome" | "/mcp") => Rank::Reader,
        ("POST", "/freshness" | "/brief" | "/echoes" | "/undo" | "/use") => Rank::Reader,
        ("POST", "/sync/push" | "/packs") | ("PUT", "/packs/{pack}") => Rank::Member,
        ("PUT", "/pictures/{path}") => Rank::Member,
        (_, "/review/stale" | "/review/dismissals") => Rank::Member,
        _ => Rank::Owner,
    }
}

struct Route {
    method: String,
    path: String,
}

fn routes(server: &Server) -> Vec<Route> {
    let document = server.with_token("").get("/openapi.json").ok();
    let (mut routes, mut names) = (Vec::new(), BTreeSet::new());
    for (path, item) in document["paths"].as_object().unwrap() {
        for (method, operation) in item.as_object().unwrap() {
            let method = method.to_uppercase();
            let open = needs(&method, path) == Rank::Nobody;
            assert_eq!(operation["security"].is_null(), open, "{method} {path}");
            assert!(names.insert(operation["operationId"].to_string()), "{method} {path}");
            routes.push(Route { method, path: path.clone() });
        }
    }
    for reference in document.to_string().split("#/components/schemas/").skip(1) {
        let name = reference.split('"').next().unwrap();
        assert!(document["components"]["schemas"][name].is_object(), "{name} is not defined");
    }
    assert!(routes.len() >= 35);
    // Git's protocol is no part of that document.
    let git = [
        ("GET", "/r/team.git/info/refs?service=git-upload-pack"),
        ("POST", "/r/team.git/git-upload-pack"),
    ];
    routes.extend(git.map(|(method, path)| Route { method: method.into(), path: path.into() }));
    routes
}

impl Route {
    /// The ids name nothing, so that an allowed call changes no one's access.
    fn call(&self, caller: &Api) -> Reply {
        let hash = "0".repeat(64);
        let fill = |part| match part {
            "{id}" => "team",
            "{path}" => "a.md",
            _ if part.starts_with('{') => hash.as_str(),
            _ => part,
        };
        let target = Vec::from_iter(self.path.split('/').map(fill)).join("/");
        let body = if self.path.ends_with("/mcp") {
            json!({"jsonrpc": "2.0", "id": 1, "method": "ping"})
        } else {
            json!({"files": [], "role": "reader", "key": "ctxi_none", "email": "a@example.com", "id": "-"})
        };
        caller.send(&self.method, &target, &[], body.to_string().as_bytes())
    }

    #[track_caller]
    fn expect(&self, caller: &Api, rank: Rank) {
        let reply = self.call(caller);
        if self.path.starts_with("/r/") {
            let served = if self.method == "GET" { 200 } else { 400 };
            let status = match rank {
                Rank::Nobody => 401,
                Rank::NonMember => 404,
                _ => served,
            };
            return assert_eq!(reply.status, status, "{} as {rank:?}: {}", self.path, reply.text());
        }
        let is_oauth = self.path.starts_with("/v1/auth/oauth/") && reply.status == 400;
        let field = if is_oauth { "error" } else { "code" };
        let code = if reply.status < 400 { json!("") } else { reply.json()[field].clone() };
        let got = (reply.status, code.as_str().unwrap());
        let context = format!("{} {} as {rank:?}: {}", self.method, self.path, reply.text());
        let refusal = match (rank, needs(&self.method, &self.path)) {
            (rank, needed) if rank >= needed => {
                let refused = ["unauthorized", "forbidden", "repo_not_found", "repo_exists"];
                let lost = ["route_not_found", "method_not_allowed", "internal"];
                return assert!(!refused.contains(&got.1) && !lost.contains(&got.1), "{context}");
            }
            (Rank::Nobody, _) => (401, "unauthorized"),
            (Rank::NonMember, _) if self.path == "/v1/repos/{id}" && self.method == "POST" => {
                (409, "repo_exists")
            }
            // A push to a repo that the sender cannot see may be meant to create it.
            (Rank::NonMember, needed)
                if needed != Rank::Member
                    || self.path.contains("/review")
                    || self.path.contains("/pictures") =>
            {
                (404, "repo_not_found")
            }
            _ => (403, "forbidden"),
        };
        assert_eq!(got, refusal, "{context}");
    }
}

fn team() -> (Server, Api) {
    let server = Server::start_with_git(&[]);
    let owner = server.add_user("owner");
    owner.repo("team").save("a.md", "1");
    owner.repo("team").save("a.md", "2");
    (server, owner)
}

#[test]
fn every_route_serves_the_ranks_that_it_should_and_no_other() {
    let (server, owner) = team();
    let [outsider, reader, member] = ["outsider", "reader", "member"].map(|it| server.add_user(it));
    outsider.repo("elsewhere").save("a.md", "x");
    server.add_member("team", "reader", "reader");
    server.add_member("team", "member", "member");
    for route in routes(&server) {
        // From the top down, so that whatever can be cached is by the time of a refusal.
        route.expect(&owner, Rank::Owner);
        route.expect(&member, Rank::Member);
        route.expect(&reader, Rank::Reader);
        route.expect(&outsider, Rank::NonMember);
        route.expect(&server.with_token(""), Rank::Nobody);
        route.expect(&server.with_token("ctxp_wrong"), Rank::Nobody);
    }
}

#[test]
fn an_owners_grant_is_nobody_on_every_route_but_its_repos_mcp_address() {
    let (server, owner) = team();
    owner.repo("elsewhere").save("a.md", "x");
    let [grant, foreign] = ["team", "elsewhere"].map(|repo| {
        let client = OAuthClient::register(&server.url, repo);
        client.caller(&client.connect(&owner, "write"))
    });
    for route in routes(&server) {
        let is_its_address = route.path == "/v1/repos/{id}/mcp";
        route.expect(&owner, Rank::Owner);
        route.expect(&grant, if is_its_address { Rank::Member } else { Rank::Nobody });
        route.expect(&foreign, Rank::Nobody);
    }
}

#[test]
fn on_every_route_a_removal_or_a_revocation_counts_from_the_very_next_request() {
    let (server, owner) = team();
    let bo = server.add_user("bo");
    let membership = format!("/v1/repos/team/members/{}", bo.user_id());
    for route in routes(&server) {
        let key = owner
            .post("/v1/repos/team/invite-keys", &json!({"role": "owner"}))
            .string(201, "token");
        bo.post("/v1/repos/join", &json!({"key": key})).ok();
        let minted = bo.post("/v1/pats", &json!({})).expect(201);
        let caller = server.with_token(minted["token"].as_str().unwrap());
        route.expect(&caller, Rank::Owner);
        assert_eq!(owner.delete(&membership).status, 204);
        route.expect(&caller, Rank::NonMember);
        let token = format!("/v1/pats/{}", minted["pat"]["id"].as_str().unwrap());
        assert_eq!(bo.delete(&token).status, 204);
        route.expect(&caller, Rank::Nobody);
    }
}
