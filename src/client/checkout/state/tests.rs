use serde_json::json;
use tempfile::TempDir;

use super::*;
use crate::client::checkout::{Project, TextId};

fn project() -> (TempDir, Project) {
    let folder = TempDir::new().unwrap();
    let project = Project::at(folder.path());
    (folder, project)
}

fn save(project: &Project, state: &State) {
    project.saved().unwrap().save(project, state).unwrap();
}

fn synced(text: &str) -> Tracked {
    Base::Version("1".repeat(40).parse().unwrap(), TextId::of(text)).into()
}

#[test]
fn version_1_is_read_whole_and_survives_being_saved() {
    // As release 0.9.0 wrote it, with a page in each of its states.
    let (sha, text) = ("1".repeat(40), "a".repeat(32));
    let pages = json!({
        "adr/moved.md": {"base": text, "moved_to": "adr/new \"name\".md"},
        "clash.md": {"base": text, "conflict": {"sha": sha, "text": null, "mine": text}},
        "gone.md": {"base": text, "removed": true, "intent": {"undoes": [sha]}},
        "sent.md": {"sent": text, "sent_in": {"push_id": "7", "path": "sent.md"}},
    });
    let file = json!({
        "last_pull_sha": sha,
        "page_shas": {"adr/moved.md": sha, "clash.md": sha, "gone.md": sha, "old.md": sha},
        "ctx": {"version": 1, "repo": "acme", "newest": "", "elsewhere": ["draft.md"],
            "has_pulled_elsewhere": true, "pages": pages},
    });
    let (_folder, project) = project();
    project.sync_file("state.json").write(file.to_string()).unwrap();

    let state = project.state().unwrap();
    let entry = |path: &str| &state.entries[path];
    assert_eq!(entry("adr/moved.md").moved_to(), Some("adr/new \"name\".md"));
    assert_eq!(entry("clash.md").conflict().unwrap().text, None);
    assert!(entry("gone.md").is_removed() && entry("gone.md").intent.undoes.len() == 1);
    assert_eq!(entry("sent.md").sent().unwrap().push_id, "7");
    assert_eq!(entry("old.md").base, Base::Commit(state.last_pull.unwrap()));
    assert!(state.claimed.contains("draft.md"));
    save(&project, &state);
    assert!(project.sync_file("state.json").text().unwrap().contains(r#""version":2"#));
    assert_eq!(project.state().unwrap(), state);
}

#[test]
fn after_any_saves_the_state_and_each_page_of_it_read_as_they_were_saved() {
    let (_folder, project) = project();
    let names = ["a", "a \"b\"", "a/b", "a-b", "é", "日本", "Z", &"long".repeat(50)];
    let paths = (0..160).map(|n| format!("wiki/concepts/{}{}.md", names[n % 8], n / 8));
    let paths = Vec::from_iter(paths);
    let (mut random, mut state) = (fastrand::Rng::with_seed(7), State::default());
    let (mut saved, mut small_saves) = (project.saved().unwrap(), 0);
    for round in 0..120 {
        let edits = *random.choice(&[0, 1, 1, 3, 20, 150]).unwrap();
        for _ in 0..edits {
            let [path, to] = [(); 2].map(|()| random.choice(&paths).unwrap().clone());
            let entry = synced(&random.u8(..2).to_string());
            match random.u8(..6) {
                0 => state.entries_mut().remove(&path),
                1 if state.owner_of(&to).is_none() => {
                    state.entries_mut().insert(path.clone(), entry.at(Location::of(&to, &path)))
                }
                _ => state.entries_mut().insert(path, entry),
            };
        }
        state.rename(&(round / 3).to_string());
        // Either the same process goes on, or another starts.
        if random.bool() {
            saved = project.saved().unwrap();
        }
        saved.save(&project, &state).unwrap();
        small_saves += usize::from(project.sync_file("changes.json").exists());

        assert_eq!(*project.state().unwrap(), state);
        for path in random.choose_multiple(&paths, 20) {
            let about = project.state_about(path).unwrap();
            assert_eq!(about.entries.get(path), state.entries.get(path));
            assert_eq!(about.owner_of(path), state.owner_of(path));
            assert_eq!(about.repo(), state.repo());
            assert!(about.entries.len() <= 66);
        }
    }
    assert!((40..110).contains(&small_saves), "{small_saves}");
}

#[test]
fn changes_that_a_crash_left_beside_a_newer_state_count_for_nothing() {
    let (_folder, project) = project();
    let mut state = State::default();
    save(&project, &state);
    assert!(project.saved_narrow(&["wiki/concepts/a.md".into()]).is_some());
    state.entries_mut().insert("wiki/concepts/a.md".into(), synced("old"));
    save(&project, &state);
    let left = project.sync_file("changes.json").text().unwrap();

    state.entries_mut().insert("wiki/concepts/a.md".into(), synced("new"));
    project.saved().unwrap().save_whole(&project, &state).unwrap();
    project.sync_file("changes.json").write(left).unwrap();
    assert_eq!(*project.state().unwrap(), state);
    assert_eq!(*project.state_about("wiki/concepts/a.md").unwrap(), state);

    // The advice for a damaged file.
    project.sync_file("changes.json").write("{").unwrap();
    assert!(project.state().is_err_and(|it| it.hint.unwrap().contains("delete state.json")));
    project.sync_file("state.json").remove().unwrap();
    assert_eq!(*project.state().unwrap(), State::default());
}
