fn main() -> std::process::ExitCode {
    ctx_sync::run_client()
}
