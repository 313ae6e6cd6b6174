use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;
use std::{fs, thread};

use rustix::process::Signal;
use serde_json::Value;
use sqlx::Connection;

use crate::support::{SHARED_KEY, Server, failure_of, stdout_of};

#[test]
fn a_first_start_makes_an_administrator_once() {
    let mut server = Server::start_with(&[("CONTEXO_API_KEY", "")]);
    let file = server.root().join("admin.token");
    let token = fs::read_to_string(&file).unwrap().trim().to_owned();
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    let curl = format!(
        "curl -H \"Authorization: Bearer $(cat '{}')\" {}/v1/me",
        file.display(),
        server.url
    );
    assert!(
        server.greeting.contains(&curl) && !server.greeting.contains(&token),
        "{}",
        server.greeting
    );
    server.restart();
    assert!(!server.greeting.contains("curl"));
    assert_eq!(server.with_token(&token).get("/v1/me").ok()["name"], "admin");
    assert!(!Server::start().root().join("admin.token").exists());
}

#[test]
fn a_second_server_on_the_same_data_root_is_refused() {
    let server = Server::start();
    for command in ["serve", "reindex"] {
        assert!(failure_of(&mut server.ctxd(&[command])).contains("another ctxd is running"));
    }
}

#[tokio::test]
async fn newer_formats_are_refused() {
    let mut server = Server::start();
    server.stop();
    let mut accounts =
        sqlx::SqliteConnection::connect(server.root().join("accounts.db").to_str().unwrap())
            .await
            .unwrap();
    let future = "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time) VALUES (999, '', 1, x'00', 0)";
    sqlx::raw_sql(future).execute(&mut accounts).await.unwrap();
    assert!(failure_of(&mut server.ctxd(&["serve"])).contains("it has schema 999"));
    fs::write(server.root().join("FORMAT"), "2\n").unwrap();
    assert!(failure_of(&mut server.ctxd(&["serve"])).contains("it has format 2"));
}

#[test]
fn the_environment_overrides_the_file_which_overrides_the_defaults() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("ctxd.toml");
    fs::write(&file, "\u{feff}api_key = 'from the file'\r\nmax_body_bytes = 10\r\n").unwrap();
    let server = Server::start_with(&[("CTXD_CONFIG", file.to_str().unwrap())]);
    server.with_token("from the file").get("/v1/repos").refusal(401, "unauthorized");
    server.repo("r").push(serde_json::json!([])).refusal(413, "body_too_large");

    assert!(failure_of(server.ctxd(&["health"]).env("PORT", "http")).contains("PORT=\"http\""));
    fs::write(&file, "max_body = 10").unwrap();
    assert!(failure_of(&mut server.ctxd(&["health"])).contains("unknown field `max_body`"));
}

#[test]
fn the_health_command_tells_a_running_server_from_a_stopped_one() {
    let server = Server::start();
    let mut health = server.ctxd(&["health"]);
    health.env("CONTEXO_LISTEN_ADDR", server.url.trim_start_matches("http://"));
    assert_eq!(stdout_of(&mut health), "ok\n");
    fs::remove_dir(server.root().join("staging")).unwrap();
    assert!(failure_of(&mut health).contains("503"));
    assert!(failure_of(&mut server.ctxd(&["health"])).contains("no answer"));
}

#[test]
fn a_signal_lets_a_push_in_flight_finish() {
    for signal in [Signal::TERM, Signal::INT] {
        let mut server = Server::start();
        let body = r#"{"files":[{"path":"a.md","content":"late"}]}"#;
        let mut stream =
            BufReader::new(TcpStream::connect(server.url.trim_start_matches("http://")).unwrap());
        let headers = format!(
            "Host: x\r\nAuthorization: Bearer {SHARED_KEY}\r\nExpect: 100-continue\r\nContent-Length: {}",
            body.len()
        );
        write!(stream.get_mut(), "POST /v1/repos/r/sync/push HTTP/1.1\r\n{headers}\r\n\r\n")
            .unwrap();
        let mut reply = String::new();
        stream.read_line(&mut reply).unwrap();
        server.signal(signal);
        while !server.log().contains("stopping") {
            thread::sleep(Duration::from_millis(10));
        }
        stream.get_mut().write_all(body.as_bytes()).unwrap();
        stream.read_to_string(&mut reply).unwrap();
        assert!(reply.contains("200 OK"), "{reply}");
        assert!(server.wait().success());
        server.restart();
        assert_eq!(server.repo("r").read("a.md"), "late");
    }
}

#[test]
fn the_log_is_json_lines_and_holds_no_token() {
    let server = Server::start();
    let ann = server.add_user("ann");
    ann.repo("r").save("a.md", "x");
    ann.get(&format!("/v1/repos/{0}/pages?token={0}", ann.token));
    let log = server.log();
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let push = lines.iter().find(|line| line["route"] == "/v1/repos/{id}/sync/push").unwrap();
    assert_eq!([&push["user"], &push["repo"], &push["method"]], ["ann@example.com", "r", "POST"]);
    assert!(!log.contains(&ann.token));
}
