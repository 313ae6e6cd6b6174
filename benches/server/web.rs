//! The page view of the pages that cost most, each on a fresh server.
//!
//! With `CTX_BENCH_CTXD` naming another `ctxd`, that one is timed instead.

use std::time::Duration;

use crate::measure::{median_of, time};
use crate::support::Server;

const PROSE: &str =
    "Invoices are drafted *nightly*, checked by [finance](b.md), and sent an hour later.\n\n";
const TYPESCRIPT: &str =
    "export const total = (rows: Row[]) => rows.map((row) => `${row.id}`).length + 1;\n";
#[rustfmt::skip]
const LANGUAGES: [&str; 16] = [
    "ts", "tsx", "js", "c++", "cs", "java", "php", "ruby", "swift", "scala", "bash", "html", "scss",
    "markdown", "rust", "python",
];

fn numbered(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

fn code(language: &str, number: usize, text: &str) -> String {
    format!("```{language}\n// {number}\n{text}```\n")
}

/// Each node has `fan` edges.
fn diagram(number: usize, nodes: usize, fan: usize) -> String {
    let edge = |n| format!("n{} -->|{number}| n{}\n", n / fan, (n * 7 + 1) % nodes);
    format!("```mermaid\ngraph TD\n{}```\n", numbered(nodes * fan, edge))
}

/// Most are just within a limit: that of a page's size, of its elements, or of its HTML.
fn pages() -> Vec<(&'static str, String)> {
    let row = "<tr><td align=right>1</td><td><a href=b.md>b</a></td></tr>\n";
    let usual = PROSE.repeat(100) + &diagram(0, 12, 1) + &code("ts", 0, &TYPESCRIPT.repeat(30));
    vec![
        ("A usual page with code and a diagram", usual),
        ("Prose", PROSE.repeat(40_000)),
        ("Headings", numbered(240_000, |n| format!("### H {n}\n"))),
        ("Links", numbered(60_000, |n| format!("[[page {n}]] "))),
        ("Bare URLs", "http://a.bc ".repeat(340_000)),
        (
            "Table cells",
            format!(
                "{}|\n{}|\n{}",
                "|a".repeat(20),
                "|-:".repeat(20),
                format!("{}|\n", "|1".repeat(20)).repeat(11_000)
            ),
        ),
        ("Footnotes", "a[^1] ".repeat(120_000) + "\n\n[^1]: b"),
        ("An HTML table", format!("<table>\n{}</table>", row.repeat(2000))),
        ("Line breaks in HTML", "a<br>".repeat(28_000)),
        ("Too much HTML", "<a name=x b c d></a><b>a</b>".repeat(60_000)),
        ("Short blocks of code", numbered(25_000, |n| code("json", n, ""))),
        ("Long blocks of code", numbered(120, |n| code("ts", n, &TYPESCRIPT.repeat(380)))),
        ("Code that a grammar finds hard", code("ts", 0, &("a<(b".repeat(120) + "\n").repeat(60))),
        ("Many languages", numbered(16, |n| code(LANGUAGES[n], n, TYPESCRIPT))),
        ("Tangled diagrams", numbered(50, |n| diagram(n, 60, 2))),
        (
            "Diagrams, then headings",
            numbered(50, |n| diagram(n, 30, 1)) + &numbered(230_000, |n| format!("### H {n}\n")),
        ),
        (
            "Code and HTML",
            "a<br>".repeat(20_000)
                + "\n\n"
                + &numbered(25, |n| code("json", n, &"[1,\"\",1,\"\"]\n".repeat(700))),
        ),
    ]
}

pub fn run() {
    println!("| Page | KiB | First | Later | Server's peak MiB |\n|---|--:|--:|--:|--:|");
    for (name, text) in pages() {
        let server = Server::start();
        let user = server.add_user("bench");
        user.repo("r").save("a.md", &text);
        user.repo("r").save("b.md", "Another page");
        let form = format!("token={}", user.token);
        let signed_in = user.send("POST", "/sign-in", &[("Origin", &user.url)], form.as_bytes());
        let cookie = signed_in.header("set-cookie").split(';').next().unwrap();
        let view = |path: &str| {
            let reply = user.send("GET", &format!("/r/r/pages/{path}"), &[("Cookie", cookie)], b"");
            assert_eq!(reply.status, 200);
            assert!(!reply.text().contains("too much markup"), "{name}");
        };
        view("b.md");
        let first = time(|| view("a.md"));
        // Each view adds to what is coloured and drawn.
        let started = std::time::Instant::now();
        while started.elapsed() < Duration::from_secs(3) {
            view("a.md");
        }
        let (later, peak) = (median_of(5, || view("a.md")), server.memory_mib("VmHWM"));
        println!("| {name} | {} | {first:.0?} | {later:.0?} | {peak} |", text.len() >> 10);
    }
}
