//! How to connect an agent that has no checkout.

/// What to do in a repo with no pages.
pub const FIRST_PAGE: &str = "write a page, such as .contexo/wiki/concepts/billing.md, and run 'ctx push'; or bring in your notes with 'ctx import PATH'";

/// What Codex calls the server over HTTP. It does not start if that has the name of `ctx mcp`.
pub const REMOTE_NAME: &str = "contexo-remote";

/// Both hosts accept a line with no token, and fail only later. This stops it first, in any shell.
const NEEDS_TOKEN: &str = r#"sh -c ': "${CONTEXO_TOKEN:?export a token first}"'"#;

/// Each host's name, and the command for it.
pub fn remote_agents(server: &str, repo: &str) -> [(&'static str, String); 2] {
    let url = format!("'{}'", mcp_url(server, repo).replace('\'', "%27"));
    let header = r#"--header "Authorization: Bearer $CONTEXO_TOKEN""#;
    [
        ("Claude Code", format!("claude mcp add --transport http contexo {url} {header}")),
        (
            "Codex",
            format!("codex mcp add {REMOTE_NAME} --url {url} --bearer-token-env-var CONTEXO_TOKEN"),
        ),
    ]
    .map(|(host, command)| (host, format!("{NEEDS_TOKEN} && {command}")))
}

pub fn mcp_url(server: &str, repo: &str) -> String {
    format!("{server}/v1/repos/{repo}/mcp")
}
