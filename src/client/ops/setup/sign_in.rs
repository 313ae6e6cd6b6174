//! The ways to get a token, and saving one.

use std::path::Path;
use std::thread;
use std::time::Duration;

use super::account::{Identity, change_remote, identify};
use super::checkout;
use crate::client::checkout::{
    Checkout, Credentials, Project, Settings, save_login_at_home, server_url,
};
use crate::client::code;
use crate::client::error::{Error, IoContext, Kind, Result};
use crate::client::files::system::machine_name;
use crate::client::remote::Server;
use crate::model::RepoId;
use crate::model::api::{Code, DeviceCode, Join, Joined, NewToken, SignUp, SignedUp};

/// Someone about to sign in to a server, for a project that may have no checkout yet.
pub struct SignIn {
    pub project: Project,
    /// With no token.
    pub server: Server,
    settings: Settings,
}

/// Whatever is not given stays as it was.
#[derive(Default)]
pub struct Person {
    pub name: Option<String>,
    pub email: Option<String>,
}

/// Shows a person where to approve a sign-in.
pub type Announce<'a> = &'a dyn Fn(&DeviceCode);

impl SignIn {
    pub fn new(start: &Path, server: Option<&str>) -> Result<Self> {
        let project = Project::near(start);
        let settings = project.settings()?.choosing(server);
        let url = settings
            .server_url()
            .ok_or_else(|| Error::config("no server is set").hint("add --server URL"))?;
        Ok(Self { project, server: Server::new(&server_url(&url)?, "")?, settings })
    }

    pub fn given_token(&self) -> Option<String> {
        self.settings.given_token()
    }

    /// The token that the project would use, unless the server no longer takes it.
    pub fn working_token(&self) -> Result<Option<String>> {
        let Some(token) = self.settings.token().ok().flatten() else { return Ok(None) };
        match Server::new(&self.server.url, &token)?.repos() {
            Err(error) if error.status() == Some(401) => Ok(None),
            tried => tried.map(|_| Some(token)),
        }
    }

    /// Waits until a person has approved it in the web view.
    pub fn token_from_browser(&self, announce: Announce) -> Result<String> {
        let label = format!("ctx on {}", machine_name());
        let code = self.server.start_device_sign_in(&NewToken { label })?;
        announce(&code);
        loop {
            thread::sleep(Duration::from_secs(code.interval.clamp(1, 60)));
            if let Some(token) = self.server.device_token(&code.device_code).map_err(unapproved)? {
                return Ok(token);
            }
        }
    }

    /// Tries the token, and saves nothing unless it works. Makes `.contexo/` if there is none.
    pub fn with_token(&self, token: &str, repo: Option<&str>, person: Person) -> Result<Identity> {
        repo.map(str::parse::<RepoId>).transpose().map_err(Error::usage)?;
        let server = Server::new(&self.server.url, token)?;
        let mut identity =
            identify(&server, &self.settings, repo.map(str::to_owned).or(self.settings.repo_id()))?;
        if identity.shared_key {
            identity.name = person.name.unwrap_or(identity.name);
            identity.email = person.email.unwrap_or(identity.email);
        }
        self.save(
            repo.or(self.settings.saved_repo.as_deref()),
            token,
            &identity.name,
            &identity.email,
        )?;
        Ok(identity)
    }

    /// Uses an invite key. Given an email, that is for a new account. Otherwise it is for whoever
    /// is signed in, or else for the person whom git knows, or else for who signs in by browser.
    pub fn join(&self, key: &str, person: Person, announce: Announce) -> Result<Joined> {
        let key = key.trim();
        if let Some(email) = person.email {
            return self.sign_up(key, email, person.name).map_err(|error| match error.status() {
                Some(409) => error.hint("if the account is yours, leave out --email and --name"),
                _ => error,
            });
        }
        let token = match self.working_token()? {
            Some(token) => token,
            None => match self.sign_up_as_git_user(key)? {
                Some(joined) => return Ok(joined),
                None => self.token_from_browser(announce)?,
            },
        };
        let joined = Server::new(&self.server.url, &token)?.join(&Join { key: key.into() })?;
        self.with_token(&token, Some(&joined.repo_id), Person::default()).map(|_| joined)
    }

    /// `None` if the account is to come by signing in.
    fn sign_up_as_git_user(&self, key: &str) -> Result<Option<Joined>> {
        let signed_out = || {
            Error::auth(format!("you are not signed in to {}", self.server.url))
                .hint("add --name and --email to make an account, or run 'ctx login'")
        };
        // Nobody should go through a browser for a key that does not work.
        self.server.invitation(&Join { key: key.into() })?;
        // An account with a typed address would stand in the way of single sign-on.
        if self.server.has_provider()? {
            return Ok(None);
        }
        let [email, name] =
            ["user.email", "user.name"].map(|it| code::setting(&self.project.root, it));
        match self.sign_up(key, email.ok_or_else(signed_out)?, name) {
            Err(error) if error.kind == Kind::Conflict || error.has_code(Code::SignupDisabled) => {
                Ok(None)
            }
            joined => joined.map(Some),
        }
    }

    fn sign_up(&self, key: &str, email: String, name: Option<String>) -> Result<Joined> {
        // The token is shown once, so there must be a place for it before it is asked for.
        self.check_room()?;
        let request = SignUp { key: key.into(), email, name: name.unwrap_or_default() };
        let SignedUp { repo_id, role, token, user } = self.server.sign_up(&request)?;
        self.save(Some(&repo_id), &token, &user.name, &user.email)?;
        Ok(Joined { repo_id, role })
    }

    fn check_room(&self) -> Result<()> {
        let root = &self.project.root;
        if self.project.folder().exists() {
            return Checkout::open(&self.project).map(drop);
        }
        tempfile::tempfile_in(root).map(drop).cannot("write in", root)
    }

    fn save(&self, repo: Option<&str>, token: &str, name: &str, email: &str) -> Result<()> {
        let login = Credentials {
            token: token.into(),
            server_url: self.server.url.clone(),
            user_name: name.into(),
            user_email: email.into(),
            ..Credentials::default()
        };
        // A checkout there would take in every project below it.
        if repo.is_none() && self.project.is_home() && self.project.is_new() {
            return save_login_at_home(&login);
        }
        let before = self.project.settings()?;
        checkout::create_if_missing(&self.project)?;
        self.project.save_login(login)?;
        change_remote(&self.project, &before, Some(&self.server.url), repo)
    }
}

/// Says why a wait for approval has ended without one, and how to go on.
fn unapproved(error: Error) -> Error {
    let again = "run the same command again for a new code";
    if error.has_code(Code::SignInDenied) {
        Error::refused("the sign-in was denied in the browser")
            .hint(format!("if that was a mistake, {again}"))
    } else if error.has_code(Code::SignInNotFound) {
        Error::not_found("the code was not approved in time, or the server has restarted")
            .hint(again)
    } else {
        error
    }
}
