//! The cookies: the session, a sign-in that is under way at the identity provider, and the request
//! of an OAuth client that waits for a sign-in.

use actix_web::HttpRequest;
use actix_web::cookie::time::Duration;
use actix_web::cookie::{Cookie, SameSite};

use crate::server::http::origin::server_url;

pub const SESSION: Slot = Slot("ctx_session");
pub const SIGN_IN: Slot = Slot("ctx_sign_in");
pub const CONSENT: Slot = Slot("ctx_consent");

pub struct Slot(&'static str);

impl Slot {
    /// Not actix's parser: that gives up on all cookies if another program on the host set an odd one.
    pub fn read(&self, request: &HttpRequest) -> Option<String> {
        let name = self.name(request);
        let lines = request.headers().get_all(actix_web::http::header::COOKIE);
        lines
            .flat_map(|line| line.as_bytes().split(|&byte| byte == b';'))
            .filter_map(|pair| str::from_utf8(pair).ok()?.trim().split_once('='))
            .find_map(|(key, value)| (key == name).then(|| value.to_owned()))
    }

    /// Lax, so that a link from a chat or from the identity provider arrives signed in.
    pub fn set(&self, request: &HttpRequest, value: &str, seconds: i64) -> Cookie<'static> {
        Cookie::build(self.name(request), value.to_owned())
            .path("/")
            .http_only(true)
            .same_site(SameSite::Lax)
            .secure(is_https(request))
            .max_age(Duration::seconds(seconds))
            .finish()
    }

    pub fn clear(&self, request: &HttpRequest) -> Cookie<'static> {
        self.set(request, "", 0)
    }

    /// With the prefix, browsers let no sibling domain set the cookie.
    fn name(&self, request: &HttpRequest) -> String {
        format!("{}{}", if is_https(request) { "__Host-" } else { "" }, self.0)
    }
}

fn is_https(request: &HttpRequest) -> bool {
    server_url(request).starts_with("https://")
}
