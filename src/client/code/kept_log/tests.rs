use std::fmt::Write;
use std::fs;

use fastrand::Rng;
use tempfile::TempDir;

use super::*;
use crate::client::code::log::pathspecs;
use crate::client::files::git::Git;

const FILES: [&str; 8] = ["a", "a.rs", "a-b/c", "ab/c", "d/e", "d/f/g", "d/f/ü ñ", "z\n*"];
const COMMITS: usize = MIN_COMMITS + 100;

/// Three branches that change files and merge each other. The branch `n7` is at the seventh commit.
/// Each commit's clock is wrong by up to `skew` seconds.
fn repository(random: &mut Rng, skew: usize) -> (TempDir, Git) {
    let folder = TempDir::new().unwrap();
    let git = Git { folder: folder.path().to_owned(), patience: None };
    let (mut stream, mut tips) = (String::new(), [1; 3]);
    for n in 1..=COMMITS {
        let (own, other) = (random.usize(..3), random.usize(..3));
        let time = 1_000_000 + n + random.usize(..=skew);
        writeln!(stream, "commit refs/heads/n{n}\nmark :{n}").unwrap();
        writeln!(stream, "committer A <a@example.com> {time} +0000\ndata 0").unwrap();
        if n > 1 {
            writeln!(stream, "from :{}", tips[own]).unwrap();
        }
        if tips[other] != tips[own] && random.u8(..6) == 0 {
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

/// Returns at how many commits the kept log could tell.
fn compare_with_git(skew: usize, patience: Option<Duration>) -> usize {
    let mut random = Rng::with_seed(7);
    let (_folder, git) = repository(&mut random, skew);
    let names = [&FILES[..], &["d", "d/f", "ab", "none"]].concat();
    let mut told = 0;
    for kept in (COMMITS - 100..COMMITS - 5).step_by(10) {
        let tree = tree_at(&git, kept);
        tree.save_log(&tree.kept_log().unwrap(), MAX_COMMITS).unwrap();
        for commit in (kept - 5..=kept + 5).chain([1]) {
            let mut tree = tree_at(&git, commit);
            tree.git.patience = patience;
            // So that no process is started.
            tree.time_to_start = PATIENCE;
            let paths = BTreeSet::from_iter(random.choose_multiple(names.iter().copied(), 2));
            let since = if skew > 0 || random.bool() { 0 } else { 1_000_000 + random.i64(0..600) };
            let Some(recalled) = tree.recall(&paths, since) else { continue };
            let revisions = [&format!("--max-age={since}"), tree.revision()];
            let asked = tree.log(&pathspecs(&paths), &revisions).unwrap();
            assert_eq!(recalled.files, asked.files, "{kept} {commit}");
            told += 1;
        }
    }
    told
}

#[test]
fn a_mark_is_told_what_git_tells_if_the_clocks_were_right() {
    assert!(compare_with_git(0, Some(PATIENCE)) > 100);
}

#[test]
fn a_check_is_told_what_git_tells_whatever_the_clocks_said() {
    assert!(compare_with_git(30, None) > 15);
}

#[test]
fn it_is_not_used_if_it_is_damaged_or_the_history_may_have_changed() {
    let (_folder, git) = repository(&mut Rng::with_seed(8), 0);
    let paths = BTreeSet::from(["z\n*"]);
    assert!(!kept_at(&git, 100).kept_log().unwrap().exists(), "a short history needs none");

    let tree = kept_at(&git, COMMITS);
    let file = tree.kept_log().unwrap().path();
    let whole = fs::read(&file).unwrap();
    let (start, end) = whole.split_at(whole.len() / 2);
    let zeroed = [start, &vec![0; end.len()]].concat();
    for damaged in [&[], &whole[..20], &whole[..whole.len() - 1], &[0xff; 64], &zeroed[..]] {
        fs::write(&file, damaged).unwrap();
        assert!(tree.recall(&paths, 0).is_none());
    }
    fs::write(&file, whole).unwrap();
    assert!(tree.recall(&paths, 0).is_some());

    git.text(&["replace", "--graft", "n300"], "").unwrap();
    assert!(tree_at(&git, COMMITS).recall(&paths, 0).is_none());
    git.text(&["replace", "--delete", "n300"], "").unwrap();
    for graft in [".git/info/grafts", ".git/shallow"].map(|it| git.folder.join(it)) {
        fs::write(&graft, git.text(&["rev-parse", "n300"], "").unwrap()).unwrap();
        assert!(tree_at(&git, COMMITS).recall(&paths, 0).is_none());
        fs::remove_file(graft).unwrap();
    }
}

#[test]
fn one_that_was_cut_short_serves_a_check_only_as_far_as_it_reaches() {
    let (_folder, git) = repository(&mut Rng::with_seed(9), 0);
    let (tree, paths) = (tree_at(&git, COMMITS), BTreeSet::from(["a"]));
    tree.save_log(&tree.kept_log().unwrap(), 50).unwrap();
    assert!(tree.recall(&paths, 0).is_none());
    assert!(tree.recall(&paths, 1_000_580).is_some());
    let hurried = WorkTree::around(&git.folder, Some(PATIENCE)).unwrap();
    assert!(!hurried.recall(&paths, 0).unwrap().reaches(0));
}
