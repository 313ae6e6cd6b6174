use std::io::{self, IsTerminal};

use super::ui::Ui;
use super::{browser, init};
use crate::client::checkout::{Project, SHARED_FILE, variable};
use crate::client::error::{Error, Result};
use crate::client::ops::setup::account::Identity;
use crate::client::ops::setup::sign_in::{Person, SignIn};
use crate::client::ops::sync::pull::pull;
use crate::model::api::DeviceCode;
use crate::model::render;

#[derive(clap::Args)]
pub struct Args {
    /// The server's address
    #[arg(long, value_name = "URL")]
    server: Option<String>,
    /// A personal token or the shared key; it may also be in CONTEXO_TOKEN, or piped in
    #[arg(long, visible_alias = "api-key")]
    token: Option<String>,
    /// The repo to use; it need not exist yet
    #[arg(long, value_name = "ID")]
    repo: Option<String>,
    /// The author of your pushes, with the shared key
    #[arg(long)]
    name: Option<String>,
    /// Their email, with the shared key
    #[arg(long)]
    email: Option<String>,
    /// Open the link that signs in, even if a token is at hand
    #[arg(long, conflicts_with_all = ["token", "no_browser"])]
    browser: bool,
    /// Ask for a token to paste
    #[arg(long)]
    no_browser: bool,
    #[command(flatten)]
    connecting: init::Args,
}

pub fn run(args: Args, ui: &Ui) -> Result<()> {
    let sign_in = SignIn::new(&ui.start, args.server.as_deref())?;
    let (token, arrival) = (token(&args, &sign_in, ui)?, Arrival::at(&sign_in.project));
    let person = Person { name: args.name, email: args.email };
    let identity = sign_in.with_token(token.trim(), args.repo.as_deref(), person)?;
    ui.report(&identity, describe)?;
    // In a checkout that is in use, signing in changes no page.
    let pulls = arrival.is_new && identity.repo_found;
    if identity.repo.is_some() { arrival.settle(&args.connecting, pulls, ui) } else { Ok(()) }
}

fn token(args: &Args, sign_in: &SignIn, ui: &Ui) -> Result<String> {
    if args.browser {
        return sign_in.token_from_browser(&|code| {
            announce_to_anyone(code, ui);
            browser::open(&code.verification_uri_complete);
        });
    }
    let missing = || {
        Error::usage("no token was given")
            .hint("add --token TOKEN, or use an invite with 'ctx join'")
    };
    if let Some(token) = args.token.clone().or_else(|| sign_in.given_token()) {
        return if token.trim().is_empty() { Err(missing()) } else { Ok(token) };
    }
    if variable("CONTEXO_TOKEN").is_some() {
        ui.warn("CONTEXO_TOKEN is not used, since only a committed file names the server; --server would send it");
    }
    if args.no_browser || !io::stdin().is_terminal() {
        let typed = ui.ask_secret(&format!("Token for {}:", sign_in.server.url))?;
        if !typed.trim().is_empty() {
            return Ok(typed);
        }
    }
    match sign_in.working_token()? {
        Some(saved) => Ok(saved),
        None => sign_in.token_from_browser(&|code| announce_to_anyone(code, ui)),
    }
}

pub fn announce(code: &DeviceCode, ui: &Ui) {
    let DeviceCode { verification_uri_complete: link, user_code, expires_in, .. } = code;
    ui.aside(format_args!(
        "To sign in, open this link within {} minutes, and check that it shows the code {user_code}:\n  {link}",
        expires_in / 60
    ));
}

/// Someone who has no account can approve nothing.
fn announce_to_anyone(code: &DeviceCode, ui: &Ui) {
    announce(code, ui);
    ui.aside("If you have an invite and no account yet, stop this and run 'ctx join KEY'.");
}

/// A project as it was before someone signed in to it.
pub struct Arrival<'a> {
    project: &'a Project,
    is_new: bool,
    shared: Option<Vec<u8>>,
}

impl<'a> Arrival<'a> {
    pub fn at(project: &'a Project) -> Self {
        Self { project, is_new: project.is_new(), shared: shared_text(project) }
    }

    /// Does what is left for an agent to start work.
    pub fn settle(self, connecting: &init::Args, pulls: bool, ui: &Ui) -> Result<()> {
        let Self { project, is_new, shared } = self;
        if shared_text(project) != shared {
            ui.note(format_args!("Wrote the server and the repo to {SHARED_FILE}; commit it, and every clone knows them"))?;
        }
        // Agents' settings at home would apply to every project.
        if is_new && !project.is_home() {
            init::connect(project, connecting, ui)?;
        }
        if pulls {
            let pulled = ui.busy("Pulling", |progress| pull(project, false, progress))?;
            ui.note(format_args!("Pulled {} page(s)", pulled.count()))?;
            if !pulled.conflicts.is_empty() || pulled.pages.iter().any(|page| page.failed()) {
                ui.warn("some pages need your attention; run 'ctx pull'");
            }
        }
        Ok(())
    }
}

fn shared_text(project: &Project) -> Option<Vec<u8>> {
    std::fs::read(project.shared_file().ok()?).ok()
}

pub fn sign_out(ui: &Ui) -> Result<()> {
    let project = ui.bare_project()?;
    let (server, had_one) =
        (project.settings()?.server_url().unwrap_or_default(), project.forget_login()?);
    if project.settings()?.is_complete() {
        ui.warn("this project still has a token, from its environment, its main work tree or another login");
    }
    ui.report(&serde_json::json!({"server": server, "forgotten": had_one}), |_| match had_one {
        true => format!("Forgot your token; it works until you revoke it at {server}/tokens\n"),
        false => "You were not signed in\n".into(),
    })
}

pub fn describe(identity: &Identity) -> String {
    let Identity { server, name, email, .. } = identity;
    let who = match (identity.shared_key, name.is_empty() && email.is_empty()) {
        (true, true) => {
            "with the shared key; add --name and --email to sign your pushes".to_owned()
        }
        (true, false) => format!("with the shared key, as {name} <{email}>"),
        (false, _) => format!("as {name} <{email}>"),
    };
    let repo = match (&identity.repo, identity.role) {
        (None, _) => "No repo is set; run 'ctx remote set-repo ID'".to_owned(),
        (Some(repo), _) if !identity.repo_found => {
            format!(
                "Repo: {repo} (new, or you are not a member; a first push creates it, and 'ctx join KEY' uses an invite)"
            )
        }
        (Some(repo), Some(role)) => format!("Repo: {repo} ({role})"),
        (Some(repo), None) => format!("Repo: {repo}"),
    };
    render::lines([format!("Authenticated to {server} {who}"), repo])
}
