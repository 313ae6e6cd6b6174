//! A large folder moves, and git is asked nothing that costs its files times the project's.

use std::fs;

use super::*;
use crate::workspace::Outcome;

/// The git commands that a check runs, those of them that read git's index, and its findings.
fn traced_check(here: &Workspace) -> (Vec<String>, Vec<String>, usize) {
    let trace = here.home().join("trace");
    fs::write(&trace, "").unwrap();
    let mut command = here.command(&["check", "--json"]);
    let checked = Outcome::of(command.env("GIT_TRACE2_PERF", &trace), b"");
    let (mut commands, mut with_index) = (Vec::<String>::new(), Vec::new());
    for line in fs::read_to_string(trace).unwrap().lines() {
        if line.contains("| cmd_name") {
            commands.push(line.rsplit("| ").next().unwrap().split(' ').next().unwrap().into());
        } else if line.contains("label:do_read_index") {
            with_index.extend(commands.last().cloned());
        }
    }
    commands.sort();
    (commands, with_index, checked.stdout.matches("\"file_moved\"").count())
}

#[test]
fn ten_times_the_moved_files_take_the_same_commands_and_none_goes_through_the_index_for_each() {
    let [few, many] = [70, 700].map(|count| {
        let server = Server::start();
        let ann = project_without_pages(&server);
        let files = Vec::from_iter((0..count).map(|n| format!("old/{n}/index.ts")));
        files.iter().for_each(|file| ann.write(file, format!("// {file}\n")));
        ann.commit_code();
        ann.share(&String::from_iter(files.iter().map(|it| format!("## {it}\nSee `{it}`.\n"))));
        ann.git(&["mv", "old", "new"]);
        let staged = traced_check(&ann);
        ann.commit_code();
        [staged, traced_check(&ann)].map(|(commands, with_index, moved)| {
            assert_eq!(moved, count);
            let has = |list: &[String], name: &str| list.iter().any(|it| it == name);
            assert!(has(&commands, "check-ignore") && has(&with_index, "ls-files"), "{commands:?}");
            assert!(!has(&with_index, "check-ignore"));
            commands
        })
    });
    assert_eq!(few, many);
}

#[test]
fn what_git_tracks_is_missed_though_a_pattern_would_ignore_it() {
    let server = Server::start();
    let ann = project_without_pages(&server);
    ["made/kept/a.rs", "made/b.rs", "made/c.rs"].iter().for_each(|file| ann.write(file, file));
    ann.commit_code();
    ann.share("## Made\nSee `made/kept/`, `made/b.rs` and `made/c.rs`.\n");
    ann.write(".gitignore", ".contexo/\nmade/\n");
    ann.git(&["rm", "made/c.rs"]);
    fs::remove_dir_all(ann.root().join("made")).unwrap();
    assert_eq!(ann.findings(), ["file_gone ## Made made/b.rs", "file_gone ## Made made/kept"]);
}

#[test]
fn a_short_path_means_the_one_file_that_ends_in_its_whole_parts() {
    let server = Server::start();
    let ann = project_without_pages(&server);
    for folder in ["a/pay", "a/re-pay", "a/prepay", "b/mail", "c/mail"] {
        ann.write(&format!("{folder}/mod.rs"), folder);
    }
    ann.commit_code();
    ann.share("## Parts\nSee `pay/mod.rs` and `mail/mod.rs`.\n");
    ann.git(&["rm", "-r", "a", "b"]);
    assert_eq!(ann.findings(), ["file_gone ## Parts a/pay/mod.rs"]);
}
