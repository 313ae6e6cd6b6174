use crate::workspace::Workspace;

#[test]
fn a_usage_error_exits_with_3() {
    assert!(Workspace::empty().fails(3, &["no-such-command"]).contains("no-such-command"));
}
