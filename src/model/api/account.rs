use std::str::FromStr;

use derive_more::Display;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Commit, is_false, null_as_default};

/// What a member may do. Each role includes the ones before it.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Display,
    Serialize,
    Deserialize,
    ToSchema,
)]
#[display("{}", self.as_str())]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Reader,
    #[default]
    Member,
    Owner,
}

#[derive(Debug, thiserror::Error)]
#[error("a role is reader, member or owner")]
pub struct InvalidRole;

impl Role {
    pub const ALL: [Self; 3] = [Self::Reader, Self::Member, Self::Owner];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Reader => "reader",
            Self::Member => "member",
            Self::Owner => "owner",
        }
    }
}

impl FromStr for Role {
    type Err = InvalidRole;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::ALL.into_iter().find(|role| role.as_str() == text).ok_or(InvalidRole)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Profile {
    pub id: String,
    pub email: String,
    pub name: String,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct NewToken {
    #[serde(default, deserialize_with = "null_as_default")]
    pub label: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct TokenInfo {
    pub id: String,
    pub label: String,
    pub created_at: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_used_at: Option<i64>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct MintedToken {
    pub pat: TokenInfo,
    /// Shown once; the server keeps only its hash.
    pub token: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct TokenList {
    pub pats: Vec<TokenInfo>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct RepoSummary {
    pub id: String,
    pub page_count: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_commit: Option<Commit>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<Role>,
    /// Why the repo cannot be read. Its pages and commits are then not counted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault: Option<String>,
    /// The ids that it had before it was renamed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub former_ids: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct RepoList {
    pub repos: Vec<RepoSummary>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct NewRepo {
    pub id: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct CreatedRepo {
    pub id: String,
    pub role: Role,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct EnsuredRepo {
    pub repo_id: String,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct NewInvite {
    #[serde(default, deserialize_with = "null_as_default")]
    pub label: String,
    /// What those who join may do; `member` by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<Role>,
    /// The key admits one person only.
    #[serde(default, skip_serializing_if = "is_false")]
    pub single_use: bool,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Invite {
    pub id: String,
    pub label: String,
    pub created_at: i64,
    pub expires_at: i64,
    pub role: Role,
    pub single_use: bool,
    /// How many people it has admitted.
    pub uses: u32,
    /// The id of the user who made it.
    #[serde(default)]
    pub created_by: String,
    /// The ids of the users who came by it.
    #[serde(default)]
    pub admitted: Vec<String>,
}

impl Invite {
    /// Whether it ends when this member is given `role`, or with `None` is removed.
    pub fn ends_with(&self, user_id: &str, role: Option<Role>) -> bool {
        self.created_by == user_id && role != Some(Role::Owner)
            || role.is_none() && self.admitted.iter().any(|id| id == user_id)
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct MintedInvite {
    pub key: Invite,
    /// Shown once; the server keeps only its hash.
    pub token: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct InviteList {
    pub keys: Vec<Invite>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Join {
    pub key: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Joined {
    pub repo_id: String,
    pub role: Role,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct SignUp {
    /// An invite key.
    pub key: String,
    pub email: String,
    /// By default, the address before its `@`.
    #[serde(default, deserialize_with = "null_as_default")]
    pub name: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SignedUp {
    pub repo_id: String,
    pub role: Role,
    /// The new account's personal token, shown once.
    pub token: String,
    pub user: Profile,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Member {
    pub user_id: String,
    pub email: String,
    pub name: String,
    pub role: Role,
    pub added_at: i64,
    /// They have an owner's rights, whatever their role.
    #[serde(default, skip_serializing_if = "is_false")]
    pub is_admin: bool,
    #[serde(default, skip_serializing_if = "is_false")]
    pub disabled: bool,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct MemberList {
    pub members: Vec<Member>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct RoleChange {
    pub role: Role,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Event {
    pub user_id: String,
    pub email: String,
    /// `push`, `pull`, `protect` or `unprotect`.
    pub action: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<EventDetail>,
    pub created_at: i64,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct EventDetail {
    /// The first 50 pages that a push changed, or the path whose protection changed.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    /// The program that pulled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client: Option<String>,
    /// Why the protection changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Activity {
    pub events: Vec<Event>,
    pub total: u64,
}

/// Proof from an identity provider: an ID token, or an authorization code that yields one.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct SignIn {
    pub id_token: Option<String>,
    pub code: Option<String>,
    /// With `code`: as it was sent to the provider.
    pub redirect_uri: Option<String>,
    /// With `code`: the PKCE verifier.
    pub code_verifier: Option<String>,
    /// With `id_token`: for asking the provider for an address that the ID token lacks.
    pub access_token: Option<String>,
    /// If given, the ID token must carry it.
    pub nonce: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Session {
    pub access_token: String,
    pub expires_at: i64,
    pub user: Profile,
}

/// Signs a browser in, once.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct SignInLink {
    /// With `?next=` and a path of the web view, it leads there.
    pub url: String,
    /// In seconds.
    pub expires_in: u64,
}

/// What a browser needs to start a sign-in.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ProviderInfo {
    pub issuer: String,
    pub client_id: String,
    pub authorization_endpoint: Option<String>,
}

/// A terminal's sign-in, which waits for a person to approve it in the web view.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct DeviceCode {
    /// The terminal's secret, with which it claims its token.
    pub device_code: String,
    /// What the person compares, or types.
    pub user_code: String,
    pub verification_uri: String,
    /// The same, with the code filled in.
    pub verification_uri_complete: String,
    /// In seconds.
    pub expires_in: u64,
    /// The seconds to wait between two claims.
    pub interval: u64,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct DeviceClaim {
    pub device_code: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct DeviceGrant {
    /// A new personal token, given once. Null while nobody has answered.
    pub token: Option<String>,
}
