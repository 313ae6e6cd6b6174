//! Who a client is. Anyone may register, so nothing is stored: a client's id holds what it
//! registered, or is the address of a document that does.

use serde::{Deserialize, Serialize};
use url::Url;

use super::redirect::Redirect;
use super::{Ask, Signer, document};
use crate::model::api::Code;
use crate::model::render::one_line;
use crate::server::config::Config;
use crate::server::error::{Error, Result};
use crate::server::secret;

const MAX_NAME_CHARS: usize = 80;
const MAX_REDIRECTS: usize = 16;

/// What a client says of itself, as far as it matters here.
#[derive(Deserialize)]
pub struct Description {
    client_name: Option<String>,
    #[serde(default)]
    redirect_uris: Vec<String>,
}

/// A client ID metadata document.
#[derive(Deserialize)]
struct Document {
    client_id: String,
    token_endpoint_auth_method: Option<String>,
    #[serde(default)]
    token_endpoint_auth_methods_supported: Vec<String>,
    #[serde(flatten)]
    description: Description,
}

/// What a client's id holds. It is short, since it travels in URLs and in a cookie.
#[derive(Serialize, Deserialize)]
struct Registered {
    name: String,
    /// The fingerprint of each.
    redirects: Vec<String>,
}

pub struct Registration {
    pub id: String,
    pub name: String,
    /// Those that were accepted.
    pub redirect_uris: Vec<String>,
}

/// A client that has asked to have someone sent to one of its own addresses.
pub struct Client {
    /// Of its own choosing, and maybe empty.
    pub name: String,
    /// The host of its document, if it has one.
    pub publisher: Option<String>,
    pub redirect: Redirect,
}

pub struct Clients {
    ids: Signer,
    fetches_documents: bool,
}

impl Clients {
    pub fn new(config: &Config, session_secret: &str) -> anyhow::Result<Self> {
        let ids = Signer::new("ctxc_", session_secret)?;
        Ok(Self { ids, fetches_documents: config.oauth_client_documents })
    }

    /// Some clients offer an address with a scheme of their own beside others. That is left out.
    pub fn register(&self, mut description: Description) -> Result<Registration> {
        description.redirect_uris.retain(|uri| Redirect::parse(uri).is_some());
        if !(1..=MAX_REDIRECTS).contains(&description.redirect_uris.len()) {
            return Err(Code::InvalidRedirectUri.error(format!(
                "give 1 to {MAX_REDIRECTS} redirect_uris that are HTTPS or on loopback"
            )));
        }
        let registered = description.registered();
        let id = self.ids.sign(&registered)?;
        Ok(Registration { id, name: registered.name, redirect_uris: description.redirect_uris })
    }

    /// This may call out, so it is done only for a user.
    pub async fn identify(&self, ask: &Ask, user_id: &str) -> Result<Client> {
        let (registered, publisher) = match document::address(&ask.client_id) {
            Some(url) if self.fetches_documents => {
                let body = document::fetch(&url, user_id).await?;
                (described_by(&url, &body)?, url.host_str().map(str::to_owned))
            }
            _ => (self.ids.read(&ask.client_id).ok_or_else(unknown)?, None),
        };
        let redirect = Redirect::parse(&ask.redirect_uri)
            .filter(|redirect| registered.redirects.contains(&fingerprint(redirect)))
            .ok_or_else(|| {
                let fault = "this link would send you to an address that its client did not list";
                Code::InvalidRedirectUri.error(fault)
            })?;
        Ok(Client { name: registered.name, publisher, redirect })
    }
}

impl Description {
    fn registered(&self) -> Registered {
        let name = one_line(self.client_name.as_deref().unwrap_or_default());
        let redirects = self.redirect_uris.iter().filter_map(|uri| Redirect::parse(uri));
        Registered {
            name: name.trim().chars().take(MAX_NAME_CHARS).collect(),
            redirects: redirects.map(|redirect| fingerprint(&redirect)).collect(),
        }
    }
}

fn described_by(url: &Url, body: &[u8]) -> Result<Registered> {
    let invalid = |fault| Code::InvalidClient.error(format!("the document at {url} {fault}"));
    let document = crate::model::decode(body).ok().and_then(|it| serde_json::from_str(&it).ok());
    let document: Document = document.ok_or_else(|| invalid("does not describe a client"))?;
    if document.client_id != url.as_str() {
        return Err(invalid("describes another client"));
    }
    let method = document.token_endpoint_auth_method.as_deref().unwrap_or("none");
    let others = &document.token_endpoint_auth_methods_supported;
    if method != "none" && !others.iter().any(|method| method == "none") {
        return Err(invalid("asks for client authentication, which this server does not offer"));
    }
    Ok(document.description.registered())
}

fn fingerprint(redirect: &Redirect) -> String {
    secret::digest(&redirect.key)[..32].to_owned()
}

fn unknown() -> Error {
    let advice = "remove the connection in the client, and add it again";
    Code::InvalidClient.error(format!("this server does not know that client; {advice}"))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn a_document_names_its_own_address_and_needs_no_secret() {
        let url = Url::parse("https://chat.example/client.json").unwrap();
        let read = |changes: Value| {
            let mut document = json!({
                "client_id": url.as_str(),
                "client_name": " Chat\n\u{202e}bot ",
                "redirect_uris": ["app://cb", "http://localhost/cb"],
                "logo_uri": "https://chat.example/logo.png",
            });
            document.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
            described_by(&url, format!("\u{feff}{document}\r\n").as_bytes())
        };
        let client = read(json!({})).unwrap();
        assert_eq!(client.name, "Chat bot");
        let on_a_port = Redirect::parse("http://localhost:9/cb").unwrap();
        assert_eq!(client.redirects, [fingerprint(&on_a_port)]);
        assert!(read(json!({"client_id": "https://chat.example/other.json"})).is_err());
        assert!(read(json!({"redirect_uris": "http://localhost/cb"})).is_err());
        let mut keyed = json!({"token_endpoint_auth_method": "private_key_jwt"});
        assert!(read(keyed.clone()).is_err());
        keyed["token_endpoint_auth_methods_supported"] = json!(["private_key_jwt", "none"]);
        assert!(read(keyed).is_ok());
        assert!(described_by(&url, b"<html>").is_err());
    }
}
