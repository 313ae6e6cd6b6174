use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::{fs, thread};

use crate::load::{self, REPO};
use crate::support::{Server, WorkTree, eventually, git};

const EAGER: (&str, &str) = ("CTXD_UPKEEP_SECONDS", "0.05");

fn count(git_dir: &Path, what: &str) -> usize {
    let counts = git(git_dir, &["count-objects", "--verbose"]);
    counts.lines().find_map(|line| line.strip_prefix(what)?.parse().ok()).unwrap()
}

fn await_rest(git_dir: &Path) {
    eventually("upkeep rests", || {
        count(git_dir, "count: ") < 256 && !git_dir.join("upkeep.tmp").exists()
    });
}

/// As `du` counts it.
fn bytes_on_disk(path: &Path) -> u64 {
    let below =
        fs::read_dir(path).into_iter().flatten().map(|entry| bytes_on_disk(&entry.unwrap().path()));
    fs::metadata(path).unwrap().blocks() * 512 + below.sum::<u64>()
}

fn longest_blob_chain(git_dir: &Path) -> usize {
    let packs =
        fs::read_dir(git_dir.join("objects/pack")).unwrap().map(|file| file.unwrap().path());
    let packs = packs.filter(|file| file.extension().unwrap() == "idx");
    let listing: String =
        packs.map(|pack| git(git_dir, &["verify-pack", "-v", pack.to_str().unwrap()])).collect();
    let blobs = listing.lines().filter(|line| line.contains(" blob "));
    blobs.filter_map(|line| line.split_whitespace().nth(5)?.parse().ok()).max().unwrap()
}

#[test]
fn reads_and_pushes_go_on_while_packs_come_and_go() {
    let server = Server::start_with(&[EAGER]);
    let mut writers = load::writers(&server, 3);
    let (url, repo) = (&server.url, &server.repo(REPO));
    thread::scope(|scope| {
        for writer in &mut writers {
            scope.spawn(move || {
                for round in 0..90 {
                    assert!(writer.write(url));
                    let (sha, message) = &writer.acknowledged[round / 2];
                    let page = repo.get(&format!("pages/{}/0.md?at={sha}", &message[..2]));
                    assert_eq!(page.text().trim(), message);
                }
            });
        }
    });
    await_rest(&server.git_dir(REPO));
    assert!(server.log().contains("\"packed\"") && !server.log().contains("ERROR"));
    assert_eq!(load::audit(&server, &writers), 270);
}

#[test]
fn a_shallow_import_is_packed_and_backed_up_like_any_other() {
    let source = WorkTree::init();
    source.write("a.md", "1").commit("beyond the clone");
    source.write("a.md", "2").commit("in the clone");
    let url = format!("file://{}", source.path().display());
    let shallow = WorkTree::clone_of(Path::new(&url), &["--depth=1"]);
    for n in 0..300 {
        shallow.write(&format!("{n}.md"), n.to_string());
    }
    shallow.commit("many loose objects");
    let server = Server::start_with(&[EAGER]);
    server.import(shallow.path(), "r");
    await_rest(&server.git_dir("r"));
    git(&server.git_dir("r"), &["fsck", "--strict"]);
    assert_eq!(server.repo("r").read("a.md"), "2");
    let backup = tempfile::tempdir().unwrap();
    server.run(&["backup", backup.path().to_str().unwrap()]);
    let restored = Server::stopped(&[]).run(&["restore", backup.path().to_str().unwrap()]);
    assert!(restored.contains("r: 2 commit(s), 301 page(s)"), "{restored}");
}

/// `CTX_PUSHES=10000` is the long form, with the default pace of upkeep.
#[test]
fn a_repo_stays_near_the_size_that_git_gc_gives_it() {
    // What upkeep leaves loose, and the folders of that, whatever the repo's size.
    const SLACK: u64 = 2 << 20;
    let pushes = load::size("CTX_PUSHES", 300);
    let long = pushes >= 10_000;
    let mut server = Server::start_with(if long { &[] } else { &[EAGER] });
    let mut random = fastrand::Rng::with_seed(1);
    let words: Vec<String> =
        (0..2000).map(|_| (0..random.usize(2..9)).map(|_| random.lowercase()).collect()).collect();
    let line = |random: &mut fastrand::Rng| {
        Vec::from_iter((0..12).map(|_| words[random.usize(..words.len())].as_str())).join(" ")
    };
    let mut pages: Vec<Vec<_>> =
        (0..pushes / 50).map(|_| (0..60).map(|_| line(&mut random)).collect()).collect();
    let repo = server.repo("r");
    for _ in 0..pushes {
        let n = random.usize(..pages.len());
        pages[n][random.usize(..60)] = line(&mut random);
        repo.save(&format!("wiki/concepts/{n}.md"), &pages[n].join("\n"));
    }
    let git_dir = server.git_dir("r");
    await_rest(&git_dir);
    server.stop();
    let (ours, packs, chain) =
        (bytes_on_disk(&git_dir), count(&git_dir, "packs: "), longest_blob_chain(&git_dir));
    git(&git_dir, &["repack", "-a", "-d", "-f", "--quiet"]);
    git(&git_dir, &["gc", "--quiet"]);
    let best = bytes_on_disk(&git_dir);
    println!("{pushes} pushes: {ours} bytes in {packs} pack(s), chains up to {chain}; git: {best}");
    assert!(ours <= 3 * best + if long { 0 } else { SLACK } && chain < 20);
}

#[test]
fn a_pack_with_an_index_of_the_old_format_does_not_stop_upkeep() {
    let source = WorkTree::init();
    source.write("old.md", "old").commit("first");
    source.git(&["-c", "pack.indexVersion=1", "repack", "-ad"]);
    let server = Server::start_with(&[EAGER]);
    server.import(source.path(), "r");
    (0..100).for_each(|n| drop(server.repo("r").save("a.md", &n.to_string())));
    await_rest(&server.git_dir("r"));
    assert_eq!(server.repo("r").read("old.md"), "old");
    assert!(!server.log().contains("cannot pack"));
}
