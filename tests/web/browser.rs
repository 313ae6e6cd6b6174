//! As much of a browser as the tests need: one cookie, and forms.

use regex::Regex;

use crate::support::{Api, Reply, RepoApi, Server};

pub struct Browser {
    api: Api,
    pub cookie: String,
}

/// A server, its repo `acme`, and that repo's owner Ann, signed in.
pub fn team() -> (Server, RepoApi, Browser) {
    let server = Server::start();
    let ann = server.add_user("ann");
    ann.post("/v1/repos", &serde_json::json!({"id": "acme"})).expect(201);
    let (repo, browser) = (server.repo("acme"), Browser::signed_in(&ann));
    (server, repo, browser)
}

impl Browser {
    pub fn new(url: &str) -> Self {
        Self { api: Api::new(url, ""), cookie: String::new() }
    }

    pub fn signed_in(user: &Api) -> Self {
        let mut browser = Self::new(&user.url);
        browser.keep(&browser.post("/sign-in", &[("token", &user.token)]));
        browser
    }

    /// Keeps the reply's first cookie.
    #[track_caller]
    pub fn keep(&mut self, reply: &Reply) {
        self.cookie = reply.header("set-cookie").split(';').next().unwrap().to_owned();
    }

    pub fn get(&self, target: &str) -> Reply {
        self.api.send("GET", target, &[("Cookie", &self.cookie), ("Accept", "text/html")], b"")
    }

    /// The page at a URL as it stands in a link.
    #[track_caller]
    pub fn read(&self, link: &str) -> String {
        let reply = self.get(link.replace("&#38;", "&").split('#').next().unwrap());
        assert_eq!(reply.status, 200, "{link}: {}", reply.text());
        reply.text().to_owned()
    }

    pub fn post(&self, target: &str, form: &[(&str, &str)]) -> Reply {
        self.post_with(target, &[("Origin", &self.api.url)], form)
    }

    /// Sends the form that holds `mark` with its hidden fields, as its button would.
    #[track_caller]
    pub fn submit(&self, html: &str, mark: &str, typed: &[(&str, &str)]) -> Reply {
        let (action, hidden) = form_with(html, mark);
        let hidden = hidden.iter().map(|(name, value)| (&**name, &**value));
        self.post(&action, &Vec::from_iter(hidden.chain(typed.iter().copied())))
    }

    /// Sends the editor's form as a browser does, with the name and the bytes of the chosen file.
    #[track_caller]
    pub fn upload(&self, html: &str, typed: &[(&str, &str)], file: (&str, &[u8])) -> Reply {
        let (action, hidden) = form_with(html, "multipart/form-data");
        let boundary = format!("----{}", fastrand::u64(..));
        let head =
            |name| format!("--{boundary}\r\nContent-Disposition: form-data; name=\"{name}\"");
        let hidden = hidden.iter().map(|(name, value)| (&**name, &**value));
        let fields = hidden.chain(typed.iter().copied());
        let mut body = String::from_iter(
            fields.map(|(name, value)| format!("{}\r\n\r\n{value}\r\n", head(name))),
        );
        body += &format!("{}; filename=\"{}\"\r\n\r\n", head("picture"), file.0);
        let body = [body.as_bytes(), file.1, format!("\r\n--{boundary}--\r\n").as_bytes()].concat();
        let kind = format!("multipart/form-data; boundary={boundary}");
        let headers =
            [("Origin", &*self.api.url), ("Cookie", &self.cookie), ("Content-Type", &kind)];
        self.api.send("POST", &action, &headers, &body)
    }

    pub fn post_with(
        &self,
        target: &str,
        headers: &[(&str, &str)],
        form: &[(&str, &str)],
    ) -> Reply {
        let headers = [headers, &[("Cookie", &self.cookie)]].concat();
        self.api.send(
            "POST",
            target,
            &headers,
            serde_urlencoded::to_string(form).unwrap().as_bytes(),
        )
    }
}

/// The action and the hidden fields of the form that holds `mark`.
#[track_caller]
fn form_with(html: &str, mark: &str) -> (String, Vec<(String, String)>) {
    let forms = all("(?s)(<form.*?</form>)", html);
    let form = forms.iter().find(|form| form.contains(mark)).expect("a form with that mark");
    let hidden = |part: &str| all(&format!(r#"<input type="hidden" {part}"#), form);
    let (names, values) = (hidden(r#"name="(\w+)""#), hidden(r#"name="\w+" value="([^"]*)""#));
    let values = values.iter().map(|value| unescaped(value));
    (first(r#"action="([^"]+)"#, form), names.into_iter().zip(values).collect())
}

/// What the pattern's first group matches, each time.
pub fn all(pattern: &str, html: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(html).map(|found| found[1].to_owned()).collect()
}

#[track_caller]
pub fn first(pattern: &str, html: &str) -> String {
    all(pattern, html).into_iter().next().unwrap_or_else(|| panic!("no {pattern} in {html}"))
}

/// The words of some HTML, with single spaces.
pub fn words(html: &str) -> String {
    let text = Regex::new("<[^>]*>").unwrap().replace_all(html, " ");
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn unescaped(html: &str) -> String {
    let text = |found: &regex::Captures| char::from(found[1].parse::<u8>().unwrap()).to_string();
    Regex::new(r"&#(\d+);").unwrap().replace_all(html, text).into_owned()
}
