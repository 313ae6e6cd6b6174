//! The routes about accounts, invites and members.

use percent_encoding::utf8_percent_encode;
use ureq::http::Method;

use super::{RESERVED, Remote, Server};
use crate::client::error::Result;
use crate::model::api::{
    Activity, ActivityQuery, Code, DeviceClaim, DeviceCode, DeviceGrant, InviteList, Join, Joined,
    MemberList, MintedInvite, NewInvite, NewToken, Profile, RepoList, RepoSummary, Role,
    RoleChange, SignInLink, SignUp, SignedUp,
};

impl Server {
    pub fn profile(&self) -> Result<Profile> {
        self.call("profile", Method::GET, "/v1/me").json()
    }

    pub fn repos(&self) -> Result<Vec<RepoSummary>> {
        Ok(self.call("list repos", Method::GET, "/v1/repos").json::<RepoList>()?.repos)
    }

    pub fn join(&self, request: &Join) -> Result<Joined> {
        self.call("join", Method::POST, "/v1/repos/join").body(request)?.json()
    }

    pub fn invitation(&self, request: &Join) -> Result<Joined> {
        self.call("check invite", Method::POST, "/v1/auth/invitation").body(request)?.json()
    }

    /// Whether it offers single sign-on.
    pub fn has_provider(&self) -> Result<bool> {
        match self.call("find provider", Method::GET, "/v1/auth/oidc").send() {
            Err(error) if error.has_code(Code::SignInNotConfigured) => Ok(false),
            found => found.map(|_| true),
        }
    }

    pub fn start_device_sign_in(&self, token: &NewToken) -> Result<DeviceCode> {
        self.call("sign in", Method::POST, "/v1/auth/device").body(token)?.json()
    }

    /// `None` while nobody has answered.
    pub fn device_token(&self, device_code: &str) -> Result<Option<String>> {
        let request = DeviceClaim { device_code: device_code.into() };
        let call = self.call("sign in", Method::POST, "/v1/auth/device/token").body(&request)?;
        Ok(call.json::<DeviceGrant>()?.token)
    }

    /// The path at which the web view shows a page, or else a repo, or else all repos.
    pub fn place(repo: Option<&str>, page: Option<&str>) -> String {
        let place = match (repo, page) {
            (Some(repo), Some(page)) => format!("/r/{repo}/pages/{page}"),
            (Some(repo), None) => format!("/r/{repo}"),
            (None, _) => "/".into(),
        };
        utf8_percent_encode(&place, RESERVED).to_string()
    }

    /// One that leads to such a place.
    pub fn sign_in_link(&self, place: &str) -> Result<SignInLink> {
        let link: SignInLink = self.call("open", Method::POST, "/v1/sessions/links").json()?;
        let url = format!("{}?next={}", link.url, utf8_percent_encode(place, RESERVED));
        Ok(SignInLink { url, ..link })
    }

    pub fn sign_up(&self, request: &SignUp) -> Result<SignedUp> {
        self.call("sign up", Method::POST, "/v1/auth/signup").body(request)?.json()
    }
}

impl Remote {
    pub fn mint_invite(&self, invite: &NewInvite) -> Result<MintedInvite> {
        self.call("mint invite", Method::POST, "invite-keys").body(invite)?.json()
    }

    pub fn invites(&self) -> Result<InviteList> {
        self.get("list invites", "invite-keys").json()
    }

    pub fn revoke_invite(&self, id: &str) -> Result<()> {
        self.call("revoke invite", Method::DELETE, &format!("invite-keys/{id}")).send().map(drop)
    }

    pub fn members(&self) -> Result<MemberList> {
        self.get("list members", "members").json()
    }

    /// Gives a member a role, or with none, removes them.
    pub fn set_role(&self, user_id: &str, role: Option<Role>) -> Result<()> {
        let route = format!("members/{user_id}");
        let Some(role) = role else {
            return self.call("remove member", Method::DELETE, &route).send().map(drop);
        };
        self.call("change role", Method::PATCH, &route).body(&RoleChange { role })?.send().map(drop)
    }

    pub fn activity(&self, limit: Option<usize>) -> Result<Activity> {
        self.get("activity", "activity").query(&ActivityQuery { limit, offset: None })?.json()
    }
}
