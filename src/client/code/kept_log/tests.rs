use std::fmt::Write;
use std::fs;

use fastrand::Rng;
use tempfile::TempDir;

use super::super::log::pathspecs;
use super::*;
use crate::client::files::git::Git;

const FILES: [&str; 8] = ["a", "a.rs", "a-b/c", "ab/c", "d/e", "d/f/g", "d/f/ü ñ", "z\n*"];
const COMMITS: usize = MIN_COMMITS + 100;

/// Three branches that change files and merge each other. The branch `n7` is at the seventh commit.
fn repository(random: &mut Rng) -> (TempDir, Git) {
    let folder = TempDir::new().unwrap();
    let git = Git { folder: folder.path().to_owned(), patience: None };
    let (mut stream, mut tips) = (String::new(), [1; 3]);
    for n in 1..=COMMITS {
        let (own, other) = (random.usize(..3), random.usize(..3));
        let time = 1_000_000 + n;
        writeln!(stream, "commit refs/heads/n{n}\nmark :{n}").unwrap();
        writeln!(stream, "committer A <a@example.com> {time} +0000\ndata 0").unwrap();
        if n > 1 {
            writeln!(stream, "from :{}", tips[own]).unwrap();
        }
        if tips[other] != tips[own] && random.u8(..3) == 0 {
            writeln!(stream, "merge :{}", tips[other]).unwrap();
        }
        let file = FILES[random.usize(..FILES.len())].replace('\n', "\\n");
        match random.u8(..5) {
            0 => writeln!(stream, "D \"{file}\"").unwrap(),
            _ => writeln!(stream, "M 100644 inline \"{file}\"\ndata 5\n{n:5}").unwrap(),
        }
        tips[own] = n;
    }
    git.text(&["init"], "").unwrap();
    git.text(&["fast-import", "--quiet"], &stream).unwrap();
    (folder, git)
}

fn tree_at(git: &Git, commit: usize) -> WorkTree {
    git.text(&["symbolic-ref", "HEAD", &format!("refs/heads/n{commit}")], "").unwrap();
    WorkTree::around(&git.folder, None).unwrap()
}

fn kept_at(git: &Git, commit: usize) -> WorkTree {
    let tree = tree_at(git, commit);
    keep_log(&git.folder).unwrap();
    tree
}

#[test]
fn what_it_tells_of_any_commit_is_what_git_tells() {
    let mut random = Rng::with_seed(7);
    let (_folder, git) = repository(&mut random);
    let many = Vec::from_iter((0..50).map(|n| n.to_string()));
    let names = [&FILES[..], &["d", "d/f", "ab", "none"]].concat();
    kept_at(&git, COMMITS - 40);
    let mut told = 0;
    for commit in (COMMITS - 80..=COMMITS).chain([1, 200]) {
        let tree = tree_at(&git, commit);
        let mut paths = BTreeSet::from_iter(random.choose_multiple(names.iter().copied(), 2));
        paths.extend(many.iter().map(String::as_str).filter(|_| commit % 8 == 0));
        let since = if random.bool() { 0 } else { 1_000_000 + random.i64(0..600) };
        let Some(recalled) = tree.recall(&paths, since) else { continue };
        let revisions = [&format!("--max-age={since}"), tree.revision()];
        let asked = tree.log(&pathspecs(&paths), &revisions, None).unwrap();
        assert_eq!(recalled, asked.only(&paths), "{commit}");
        told += 1;
    }
    assert!(told > 60, "{told}");
}

#[test]
fn it_is_not_used_if_it_is_damaged_or_the_history_may_have_changed() {
    let (_folder, git) = repository(&mut Rng::with_seed(8));
    let paths = BTreeSet::from(["z\n*"]);
    assert!(!kept_at(&git, 100).kept_log().unwrap().exists(), "a short history needs none");

    let tree = kept_at(&git, COMMITS);
    let file = tree.kept_log().unwrap().path();
    let whole = fs::read(&file).unwrap();
    for damaged in [&whole[..0], &whole[..20], &whole[..whole.len() - 1], &[0xff; 64]] {
        fs::write(&file, damaged).unwrap();
        assert_eq!(tree.recall(&paths, 0), None);
    }
    fs::write(&file, whole).unwrap();
    assert!(tree.recall(&paths, 0).is_some());

    git.text(&["replace", "--graft", "n300"], "").unwrap();
    assert_eq!(tree_at(&git, COMMITS).recall(&paths, 0), None);
    git.text(&["replace", "--delete", "n300"], "").unwrap();
    fs::write(git.folder.join(".git/shallow"), git.text(&["rev-parse", "n300"], "").unwrap())
        .unwrap();
    assert_eq!(tree_at(&git, COMMITS).recall(&paths, 0), None);
}

#[test]
fn one_that_was_cut_short_serves_a_check_only_as_far_as_it_reaches() {
    let (_folder, git) = repository(&mut Rng::with_seed(9));
    let (tree, paths) = (tree_at(&git, COMMITS), BTreeSet::from(["a"]));
    let log = tree.log(&[], &[tree.revision()], Some(50)).unwrap();
    tree.kept_log().unwrap().replace(encode(tree.revision(), &log).unwrap()).unwrap();
    assert_eq!(tree.recall(&paths, 0), None);
    assert!(tree.recall(&paths, log.cut_at.unwrap()).is_some());
    let hurried = WorkTree::around(&git.folder, Some(PATIENCE)).unwrap();
    assert!(!hurried.recall(&paths, 0).unwrap().reaches(0));
}
