//! The server, the token, and what that may do in the repo.

use std::time::{Duration, Instant};

use super::check::{Check, Status};
use super::environment::TIMEOUT;
use crate::client::checkout::{Project, Settings, server_url, variable};
use crate::client::error::{Error, Kind};
use crate::client::ops::setup::account::{Identity, identify};
use crate::client::ops::setup::other_repos;
use crate::client::ops::{connect, others};
use crate::client::remote::{Remote, Server};
use crate::model::RepoId;
use crate::model::api::{BriefRequest, Code, Role, VERSION};

/// A request gets as long as a hook's, within these bounds. So a server that is only too slow for
/// the hooks is told from one that is silent.
const WAIT: [Duration; 2] = [Duration::from_secs(5), Duration::from_secs(15)];
const MOST_NAMED_REPOS: usize = 10;

struct Visit<'a> {
    project: &'a Project,
    settings: &'a Settings,
    /// The hooks'.
    patience: Duration,
    wait: Duration,
}

pub fn check(project: &Project, settings: &Settings, patience: Duration) -> Vec<Check> {
    let url = settings.server_url().and_then(|url| server_url(&url).ok());
    let Some(anonymous) = url.and_then(|url| Server::new(&url, "").ok()) else {
        return vec![Check::skipped("connection", "there is no server to ask")];
    };
    let visit = Visit { project, settings, patience, wait: patience.clamp(WAIT[0], WAIT[1]) };
    let started = Instant::now();
    let health = anonymous.within(visit.wait).health();
    let mut connection = match &health {
        Ok(health) => {
            let (version, took) = (&health.version, started.elapsed().as_millis());
            Check::ok("connection", format!("ctxd {version:.40} answered in {took} ms"))
        }
        Err(error) => unwell(error),
    };
    let server = match connect::server(settings) {
        Ok(server) => server.within(visit.wait),
        Err(_) => return vec![connection, visit.no_token()],
    };
    let untried =
        || Check::skipped("token", format!("from {}, but not tried", visit.token_source()));
    let fault = health.err();
    if fault.as_ref().is_some_and(|it| it.kind == Kind::Network && it.refusal.is_none()) {
        return vec![connection, untried()];
    }
    let identity = identify(&server, settings, settings.repo_id());
    // Something in front of the server may refuse too, but not with this code.
    let is_ctxd = identity.as_ref().err().is_none_or(|error| error.has_code(Code::Unauthorized));
    // A proxy may pass on the API alone.
    if is_ctxd && !fault.is_some_and(|it| it.has_code(Code::StorageUnavailable)) {
        connection = connection.softened();
    }
    match identity {
        Ok(identity) => {
            let own = [connection, visit.token(&identity), visit.access(&server, &identity)];
            own.into_iter().chain(visit.other_repos()).collect()
        }
        Err(_) if is_ctxd => vec![connection, visit.refused_token()],
        Err(error) if connection.status == Status::Ok => vec![unwell(&error), untried()],
        Err(_) => vec![connection, untried()],
    }
}

fn unwell(error: &Error) -> Check {
    let failed = |fix| Check::of_error("connection", error, fix);
    let moved = |fix| match variable("CONTEXO_SERVER") {
        Some(_) => failed("check that the server is up, and that CONTEXO_SERVER has its address"),
        None => failed(fix).run("ctx login --server URL"),
    };
    match (error.kind, error.status()) {
        (_, Some(300..400)) => moved("sign in at the address that it redirects to"),
        (_, Some(429)) => failed("wait a minute, since the server limits requests"),
        (_, Some(500..)) => failed("ask whoever runs the server to look at its log"),
        (Kind::Network, _) => moved(
            "start the server, or check your network and proxy; if it has moved, sign in there",
        ),
        _ => moved(&format!("have it upgraded to ctxd {VERSION}, or sign in at the right address")),
    }
}

impl Visit<'_> {
    fn token_source(&self) -> &'static str {
        let is_own = || self.project.credentials().is_ok_and(|it| it.saved_token().is_some());
        match self.settings.given_token() {
            Some(_) => "the environment (CONTEXO_TOKEN)",
            None if is_own() && !self.project.is_home() => {
                "your sign-in (.contexo/credentials.json)"
            }
            None => "your sign-in",
        }
    }

    fn token(&self, identity: &Identity) -> Check {
        let who = match identity.shared_key {
            true => "the shared key".to_owned(),
            false => format!("{:.100} <{:.100}>", identity.name, identity.email),
        };
        Check::ok("token", format!("{who}, from {}", self.token_source()))
    }

    /// Says why other commands send none.
    fn no_token(&self) -> Check {
        let fix = "sign in; with an invite and no account yet, run 'ctx join KEY' instead";
        let check = match self.settings.token() {
            // It holds a character that no token has.
            Ok(Some(_)) => return self.refused_token(),
            Ok(None) => Check::failed("token", "you are not signed in to this server", fix),
            Err(error) if error.kind != Kind::Auth => return Check::of_file("token", &error),
            Err(error) if variable("CONTEXO_TOKEN").is_some() => {
                let fix =
                    "if that token is meant for this server, set CONTEXO_SERVER too; or sign in";
                Check::of_error("token", &error, fix)
            }
            Err(error) => Check::of_error("token", &error, fix),
        };
        check.of_kind(Kind::Auth).run("ctx login")
    }

    fn refused_token(&self) -> Check {
        let detail = format!(
            "the one from {} is wrong, expired or revoked, or its account is disabled",
            self.token_source()
        );
        let check = match self.settings.given_token() {
            Some(_) => Check::bad_variable("token", detail, "CONTEXO_TOKEN"),
            None => Check::failed("token", detail, "sign in again").run("ctx login"),
        };
        check.of_kind(Kind::Auth)
    }

    /// Asks for a briefing on nothing, and on a new connection, as a hook does.
    fn access(&self, server: &Server, identity: &Identity) -> Check {
        let Ok(remote) = connect::remote(self.project) else {
            return Check::skipped("access", "there is no repo to ask for");
        };
        let (repo, started) = (&remote.repo, Instant::now());
        let asked =
            remote.brief(&BriefRequest { uncounted: true, ..Default::default() }, self.wait);
        let took = started.elapsed();
        let role = identity.role.map_or("every right".into(), |role| format!("the role {role}"));
        let detail =
            format!("you have {role} in {repo}, and a briefing takes {} ms", took.as_millis());
        match asked {
            Err(error) if matches!(error.status(), Some(404 | 410)) => {
                self.no_repo(server, &remote, identity, &error)
            }
            Err(error) => {
                let fix = "try again, and then ask whoever runs the server to run 'ctxd check'";
                Check::of_error("access", &error, fix)
            }
            Ok(_) if took > self.patience => self.too_slow(took),
            Ok(_) if identity.role == Some(Role::Reader) => {
                let fix =
                    "if you are to write, ask an owner to run 'ctx members role EMAIL member'";
                Check::warning(
                    "access",
                    format!("you are a reader of {repo}, so you cannot push"),
                    fix,
                )
            }
            Ok(_) => Check::ok("access", detail),
        }
    }

    /// These only warn, since a teammate need not be a member of each.
    fn other_repos(&self) -> Vec<Check> {
        let tried = |repo: &RepoId| match other_repos::try_out(self.project, repo) {
            Ok(()) => Check::ok("also", format!("{repo} is read too")),
            Err(error) => {
                let fix = "ask its owner for an invite, or take it out and add any new name";
                Check::warning("also", error.message, fix)
                    .run(format!("ctx remote also --remove {repo}"))
            }
        };
        let reminders = others::reminders(self.project).into_iter();
        let reminders = reminders.map(|it| Check::warning("also", it, "do as the team has"));
        self.settings.other_repos().iter().map(tried).chain(reminders).collect()
    }

    fn too_slow(&self, took: Duration) -> Check {
        let (took, patience) = (took.as_millis(), self.patience.as_millis());
        let detail = format!("a briefing takes {took} ms, and the hooks wait only {patience} ms");
        let fix = format!("let them wait longer, by setting {TIMEOUT} where the agent starts");
        let longer = (3 * took).max(self.wait.as_millis());
        let command = match cfg!(windows) {
            true => format!("$env:{TIMEOUT} = {longer}"),
            false => format!("export {TIMEOUT}={longer}"),
        };
        Check::failed("access", detail, fix).of_kind(Kind::Network).run(command)
    }

    fn no_repo(
        &self,
        server: &Server,
        remote: &Remote,
        identity: &Identity,
        error: &Error,
    ) -> Check {
        let (repo, listed) = (remote.repo.as_str(), server.repos().unwrap_or_default());
        // Only a well-formed name may go into a command.
        let listed = Vec::from_iter(listed.iter().filter(|it| it.id.parse::<RepoId>().is_ok()));
        let failed = |detail: String, fix: &str| {
            Check::failed("access", detail, fix).of_kind(Kind::NotFound)
        };
        let choose = |check: Check, id: &str| match variable("CONTEXO_REPO") {
            Some(_) => {
                Check::bad_variable("access", check.detail, "CONTEXO_REPO").of_kind(Kind::NotFound)
            }
            None => check.run(format!("ctx remote set-repo {id}")),
        };
        if let Some(now) = listed.iter().find(|it| it.former_ids.iter().any(|id| id == repo)) {
            let detail = format!("{repo} has been renamed to {}", now.id);
            return choose(failed(detail, "use its new name"), &now.id);
        }
        let names = listed.iter().take(MOST_NAMED_REPOS).map(|it| it.id.as_str());
        let yours = match Vec::from_iter(names).join(", ") {
            names if names.is_empty() => String::new(),
            names => format!(" (you have {names})"),
        };
        let is_unused = self.project.state().is_ok_and(|state| state.newest.is_none());
        if error.has_code(Code::RepoDeleted) {
            let fix = "ask whoever runs the server to bring it back, or choose another";
            choose(failed(format!("{repo} has been deleted{yours}"), fix), "ID")
        } else if !identity.shared_key {
            let detail = format!("you are not a member of {repo}, or it does not exist yet{yours}");
            let fix = "join with an owner's invite for KEY; a first push makes a new repo, and 'ctx remote set-repo ID' chooses another";
            failed(detail, fix).run("ctx join KEY")
        } else if listed.is_empty() && is_unused {
            // This key sees every repo, so the name is no slip.
            Check::warning("access", format!("{repo} does not exist yet"), "push a first page")
        } else {
            let fix = "push a first page to make it, or choose another";
            choose(failed(format!("{repo} does not exist{yours}"), fix), "ID")
        }
    }
}
