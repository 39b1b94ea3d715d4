//! What a process's arguments say about the runtime that it may be.

use super::{Attendance, Runtime};

const SHELLS: [&str; 8] = ["sh", "bash", "dash", "zsh", "ksh", "ash", "fish", "busybox"];
const INTERPRETERS: [&str; 4] = ["node", "nodejs", "bun", "deno"];

pub fn is_shell(program: &str) -> bool {
    SHELLS.contains(&file_name(program).trim_start_matches('-'))
}

impl Runtime {
    /// Whether a process with this name and these arguments is the runtime itself.
    pub fn is_process(self, name: &str, arguments: &[String]) -> bool {
        let program = arguments.first().map_or("", String::as_str);
        let mentions = |text: &str| text.to_lowercase().contains(self.word());
        let mut operands = arguments.iter().skip(1).filter(|word| !word.starts_with('-'));
        if is_shell(program) {
            // Any other script is someone's wrapper around the hook, which ends with it.
            name == self.word()
        } else if INTERPRETERS.contains(&file_name(program)) {
            // A runtime's own folder, such as `.claude`, holds such wrappers too.
            let own_folder = format!(".{}", self.word());
            operands.next().is_some_and(|script| {
                !script.split('/').any(|part| part == own_folder)
                    && (file_name(script) == self.word()
                        || script.contains(&format!("{}-c", self.word())))
            })
        } else {
            mentions(file_name(program))
        }
    }

    /// `has_terminal` is whether the runtime both reads from a terminal and writes to one.
    pub fn attendance(self, arguments: &[String], has_terminal: bool) -> Attendance {
        let has = |words: &[&str]| {
            let names = arguments.iter().skip(1).filter_map(|word| word.split('=').next());
            names.into_iter().any(|name| words.contains(&name))
        };
        let is_headless = match self {
            Self::Claude | Self::Cursor => has(&["-p", "--print"]),
            Self::Codex => has(&["exec", "e", "review"]),
            Self::Gemini => has(&["-p", "--prompt"]) || !has_terminal,
            Self::Opencode => has(&["run"]),
        };
        // Any program can drive these, from wherever they were started.
        let is_a_server = has(&[
            "app-server",
            "mcp-server",
            "serve",
            "web",
            "acp",
            "--acp",
            "--experimental-acp",
        ]);
        if self.is_shared_daemon(arguments) {
            Attendance::Attended
        } else if is_a_server {
            Attendance::Unknown
        } else if is_headless {
            Attendance::Headless
        } else if has_terminal {
            Attendance::Attended
        } else {
            Attendance::Unknown
        }
    }

    /// Codex's terminals share one, which has the variables of whichever was opened first.
    pub fn is_shared_daemon(self, arguments: &[String]) -> bool {
        self == Self::Codex && arguments.iter().any(|word| word == "--managed-daemon")
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
