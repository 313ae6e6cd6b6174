//! The tools, tested once for both transports, and what is particular to each.

mod budgets;
mod http;
mod lessons;
mod reading;
mod sharing;
mod writing;

use serde_json::{Value, json};

use crate::agent::Agent;
use crate::support::{RepoApi, Server};
use crate::workspace::Workspace;

const PATH: &str = "wiki/concepts/p.md";
const BUDGET_BYTES: usize = 24_000;

/// An agent in a known host, and the repo as a teammate reaches it.
struct Trial {
    agent: Agent,
    teammate: RepoApi,
    /// Those of the latest version that it has been given.
    bases: Vec<String>,
}

/// Runs a test over each transport, in a repo whose one page has this text.
fn over_both(text: &str, test: impl Fn(&mut Trial)) {
    for has_checkout in [true, false] {
        println!("with a checkout: {has_checkout}");
        let server = Server::start();
        let (teammate, ann) = (server.repo("acme").by("bo"), Workspace::of(&server, "ann"));
        teammate.save(PATH, text);
        let agent = if has_checkout {
            ann.pull();
            Agent::named("claude-code", &mut ann.command(&["mcp"]))
        } else {
            Agent::over_http(&teammate)
        };
        test(&mut Trial { agent, teammate, bases: Vec::new() });
    }
}

impl Trial {
    /// Calls a tool on the page `p`, unless another is named. A write brings the bases back.
    fn attempt(&mut self, tool: &str, mut arguments: Value) -> (String, bool) {
        let fields = arguments.as_object_mut().unwrap();
        fields.entry("slug").or_insert("p".into());
        if !self.bases.is_empty() {
            fields.insert("base".into(), self.bases.join(",").into());
        }
        let (reply, failed) = self.agent.attempt(tool, arguments);
        assert!(reply.len() <= BUDGET_BYTES, "{} bytes from {tool}", reply.len());
        if let Some(base) = reply.lines().find_map(|line| line.strip_prefix("base: ")) {
            self.bases.retain(|earlier| earlier[..12] == base[..12]);
            self.bases.push(base.to_owned());
        }
        (reply, failed)
    }

    #[track_caller]
    fn call(&mut self, tool: &str, arguments: Value) -> String {
        let (reply, failed) = self.attempt(tool, arguments);
        assert!(!failed, "{reply}");
        reply
    }

    #[track_caller]
    fn error(&mut self, tool: &str, arguments: Value) -> String {
        let (reply, failed) = self.attempt(tool, arguments);
        assert!(failed, "{reply}");
        reply
    }

    #[track_caller]
    fn read(&mut self, arguments: Value) -> String {
        self.call("ctx_read_page", arguments)
    }

    /// Calls a tool that only an agent with a checkout needs.
    fn sync(&mut self, tool: &str) {
        if self.agent.has_checkout() {
            self.agent.call(tool, json!({}));
        }
    }

    /// A page as the team has it, once the agent has shared its work.
    fn shared(&mut self, path: &str) -> String {
        self.sync("ctx_push");
        self.teammate.read(path)
    }

    fn teammate_edits(&mut self, old: &str, new: &str) {
        let content = self.teammate.read(PATH).replace(old, new);
        let parent = self.teammate.sha_of(PATH);
        self.teammate.push(json!([{"path": PATH, "content": content, "parent_sha": parent}])).ok();
    }
}

fn replace(heading: &str, body: &str) -> Value {
    json!({"heading": heading, "action": "replace", "body": body})
}

/// About 60 KB in 30 sections, which differ only in one line each.
fn long_page() -> String {
    let section =
        |n| format!("## Part {n}\nFact {n}.\n{}\n", "The same line in every part.\n".repeat(70));
    "# Long\n\n".to_owned() + &(0..30).map(section).collect::<String>()
}
