use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct ErrorBody {
    pub error: String,
    #[serde(default)]
    #[schema(value_type = String)]
    pub code: Code,
    /// The file that a push was refused for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
}

/// What a program may go by in an error. A later release may add to these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    AccountNotLinked,
    AmbiguousPack,
    AmbiguousSha,
    BodyTimeout,
    BodyTooLarge,
    ClientGone,
    ContentNotFound,
    CrossSiteRequest,
    DomainNotAllowed,
    DriftTooLarge,
    Forbidden,
    IndexRebuilding,
    Internal,
    InvalidAuthor,
    InvalidBody,
    InvalidDate,
    InvalidEmail,
    InvalidFile,
    InvalidForm,
    InvalidHash,
    InvalidJson,
    InvalidLabel,
    InvalidLog,
    InvalidName,
    InvalidPack,
    InvalidPackName,
    InvalidPath,
    InvalidPushId,
    InvalidQuery,
    InvalidRepoId,
    InvalidSha,
    InvalidSignIn,
    InvalidSource,
    InviteExpired,
    InviteNotFound,
    InviteUsed,
    IssuerUnavailable,
    LastOwner,
    MemberNotFound,
    MessageTooLarge,
    MethodNotAllowed,
    NoDemo,
    NoParent,
    ObjectNotFound,
    PackNotFound,
    PageNotFound,
    PageTooLarge,
    PushWithdrawn,
    RateLimited,
    ReplyTooLarge,
    RepoDamaged,
    RepoExists,
    RepoNotFound,
    RouteNotFound,
    SearchTimeout,
    SectionNotFound,
    ServerBusy,
    ShaNotFound,
    SignInNotConfigured,
    SignupDisabled,
    StorageUnavailable,
    TokenNotFound,
    TooManyFiles,
    Unauthorized,
    UnknownSha,
    UnsupportedRepository,
    UserDisabled,
    UserExists,
    /// A proxy or an older server gave none.
    #[default]
    #[serde(rename = "")]
    Missing,
    #[serde(other)]
    Unknown,
}
