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
    GitAccessOff,
    GitUnavailable,
    IndexRebuilding,
    Internal,
    InvalidAuthor,
    InvalidBody,
    InvalidClient,
    InvalidClientMetadata,
    InvalidDate,
    InvalidEmail,
    InvalidFile,
    InvalidForm,
    InvalidGrant,
    InvalidHash,
    InvalidJson,
    InvalidLabel,
    InvalidLog,
    InvalidName,
    InvalidPack,
    InvalidPackName,
    InvalidPath,
    InvalidPicture,
    InvalidPushId,
    InvalidQuery,
    InvalidRedirectUri,
    InvalidRepoId,
    InvalidRequest,
    InvalidSha,
    InvalidSighting,
    InvalidSignIn,
    InvalidSource,
    InvalidTarget,
    InviteExpired,
    InviteNotFound,
    InviteUsed,
    IssuerUnavailable,
    ItemNotFound,
    LastOwner,
    MemberNotFound,
    MessageTooLarge,
    MethodNotAllowed,
    NoDemo,
    NoParent,
    NotConfirmed,
    NotProtected,
    ObjectNotFound,
    Overtaken,
    PackNotFound,
    PageNotFound,
    PageTooLarge,
    PictureNotFound,
    PushWithdrawn,
    Protected,
    PurgedText,
    RateLimited,
    ReplyTooLarge,
    RepoDamaged,
    RepoDeleted,
    RepoExists,
    RepoNotFound,
    RepoRenamed,
    RouteNotFound,
    RunNotFound,
    /// The damage is in the index, and so can be mended.
    #[serde(rename = "repo_damaged", skip_deserializing)]
    RowsDamaged,
    SearchTimeout,
    SectionNotFound,
    Secret,
    ServerBusy,
    ShaNotFound,
    SignInDenied,
    SignInNotConfigured,
    SignInNotFound,
    SignupDisabled,
    StorageUnavailable,
    TokenNotFound,
    TooManyFiles,
    Unauthorized,
    UnknownSha,
    UnsupportedGrantType,
    UnsupportedRepository,
    UnsupportedResponseType,
    UserDisabled,
    UserExists,
    /// A proxy or an older server gave none.
    #[default]
    #[serde(rename = "")]
    Missing,
    #[serde(other)]
    Unknown,
}

impl Code {
    /// In HTTP.
    pub fn status(self) -> u16 {
        use Code::*;
        match self {
            Unauthorized => 401,
            CrossSiteRequest | DomainNotAllowed | Forbidden | GitAccessOff | Protected
            | PurgedText | Secret | SignInDenied | SignupDisabled | UserDisabled => 403,
            ContentNotFound | InviteNotFound | ItemNotFound | MemberNotFound | NoDemo
            | NotProtected | ObjectNotFound | PackNotFound | PageNotFound | RepoNotFound
            | RouteNotFound | RunNotFound | SectionNotFound | ShaNotFound | SignInNotFound
            | TokenNotFound => 404,
            PictureNotFound => 404,
            MethodNotAllowed => 405,
            BodyTimeout | ClientGone => 408,
            AccountNotLinked
            | LastOwner
            | Overtaken
            | RepoExists
            | UnsupportedRepository
            | UserExists => 409,
            InviteExpired | InviteUsed | PushWithdrawn | RepoDeleted | RepoRenamed => 410,
            BodyTooLarge | DriftTooLarge | MessageTooLarge | PageTooLarge | ReplyTooLarge
            | TooManyFiles => 413,
            RateLimited => 429,
            Internal | RepoDamaged | RowsDamaged => 500,
            GitUnavailable => 501,
            IndexRebuilding | IssuerUnavailable | SearchTimeout | ServerBusy
            | SignInNotConfigured | StorageUnavailable => 503,
            _ => 400,
        }
    }
}
