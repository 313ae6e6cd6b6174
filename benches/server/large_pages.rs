//! Diffs that are quadratic when done naively, each on a fresh server.

use crate::measure::time;
use crate::support::{Server, page};

pub fn run() {
    let lines: String = (0..30_000).map(|n| format!("line {n} of a very long section\n")).collect();
    let long = page(&format!("## Long\n{lines}"));
    first_diff(
        "one line changed in 30,000",
        &long,
        &long.replace("line 15000 ", "changed "),
        "modified",
    );

    let sections = |name: &str| {
        let body = |n| (0..30).map(|word| format!("s{n}w{word} ")).collect::<String>();
        page(
            &(0..1000)
                .map(|n| format!("## {name} {n}\n{} and {name}\n", body(n)))
                .collect::<String>(),
        )
    };
    first_diff("1,000 sections renamed and edited", &sections("Old"), &sections("New"), "renamed");
}

fn first_diff(name: &str, old: &str, new: &str, status: &str) {
    let server = Server::start();
    let repo = server.add_user("bench").repo("r");
    repo.save("a.md", old);
    repo.save("a.md", new);
    let elapsed = time(|| assert_eq!(repo.get("diff/a.md").status, 200));
    println!("{name}: {elapsed:.1?}, server's peak {} MiB", server.memory_mib("VmHWM"));
    assert!(repo.column("diff/a.md", "sections", "status").iter().all(|found| found == status));
}
