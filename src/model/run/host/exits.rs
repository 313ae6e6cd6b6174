//! How hosts wrap what a shell command printed, where they flag no failure.

use crate::model::run::json::Json;

/// Copilot CLI's last line, as in `<shellId: 0 completed with exit code 3>`.
const COPILOTS_ENDING: &str = "exit code ";
const CODEXS_ENDINGS: [&str; 2] = ["Process exited with code ", "Exit code: "];
const CODEXS_PROCESS: &str = "Process running with session ID ";

#[derive(Default)]
pub struct ShellResult {
    pub output: String,
    /// Only by what the text says.
    pub has_failed: bool,
    /// What the host calls the command, if that is still running.
    pub process: Option<String>,
}

impl ShellResult {
    pub fn of(result: &str) -> Self {
        let read = Self::copilots(result)
            .or_else(|| Self::in_json(result))
            .or_else(|| Self::codexs(result));
        read.unwrap_or_else(|| Self { output: result.to_owned(), ..Self::default() })
    }

    pub fn copilots(result: &str) -> Option<Self> {
        let (output, ending) = result.trim_end().strip_suffix('>')?.rsplit_once('<')?;
        let has_failed = is_failing(ending.split_once(COPILOTS_ENDING)?.1);
        Some(Self { output: output.to_owned(), has_failed, process: None })
    }

    /// As Codex's first rollouts have it, and a script that prints all of a result.
    fn in_json(result: &str) -> Option<Self> {
        let mut fields = Json::parse(result.starts_with('{').then_some(result)?).ok()?;
        let output = fields.get("output").as_str()?.to_owned();
        let code = fields.take("metadata").take("exit_code");
        let code = if code.is_null() { fields.take("exit_code") } else { code };
        Some(Self { output, has_failed: is_failing(&code.into_text()), process: None })
    }

    fn codexs(result: &str) -> Option<Self> {
        let (head, output) =
            result.split_once("\nOutput:\n").filter(|it| it.0.contains("Wall time"))?;
        let after = |start: &str| head.lines().find_map(|line| line.strip_prefix(start));
        let printed = Self::in_json(output.trim()).filter(|_| head.starts_with("Script "));
        Some(printed.unwrap_or_else(|| Self {
            output: output.to_owned(),
            has_failed: CODEXS_ENDINGS.into_iter().filter_map(after).any(is_failing),
            process: after(CODEXS_PROCESS).map(str::to_owned),
        }))
    }
}

/// A shell gives 130 for a command that its user has interrupted.
pub fn is_failing(exit_code: &str) -> bool {
    exit_code.parse::<i64>().is_ok_and(|code| code != 0 && code != 130)
}
