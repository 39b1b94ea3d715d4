//! What a ping says of its job, in Healthchecks' words and in other monitors'.

/// The signals that can end a process, as systemd's `$EXIT_STATUS` and `kill -l` name them.
const PROCESS_SIGNALS: [&str; 25] = [
    "ABRT", "ALRM", "BUS", "EMT", "FPE", "HUP", "ILL", "INT", "IO", "KILL", "PIPE", "POLL", "PROF",
    "PWR", "QUIT", "SEGV", "STKFLT", "SYS", "TERM", "TRAP", "USR1", "USR2", "VTALRM", "XCPU",
    "XFSZ",
];

/// In rising order of weight. Where a ping says several things, the weightiest stands.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Signal {
    Success { exit_status: Option<u8> },
    Start,
    Log,
    Failure(Failure),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Failure {
    pub exit_status: Option<u8>,
    pub summary: String,
}

impl Signal {
    pub const SUCCESS: Self = Self::Success { exit_status: None };

    /// Reads the end of a ping's path.
    pub fn of_path(word: &str) -> Option<Self> {
        match word {
            "" => Some(Self::SUCCESS),
            "start" => Some(Self::Start),
            "log" => Some(Self::Log),
            "fail" => Some(Self::failed()),
            _ => Self::of_exit_status(word),
        }
    }

    /// Reads one parameter of a query. `None` if its name or its value is not understood.
    pub(super) fn of_parameter(name: &str, value: &str) -> Option<Self> {
        let word = value.to_lowercase();
        let by_verdict = |is_well| if is_well { Self::SUCCESS } else { Self::failed() };
        match name {
            "status" | "state" | "result" | "outcome" => Self::of_state(&word),
            "s" | "status_code" | "exit" | "exit_code" | "exitcode" | "exit_status" | "rc" => {
                let out_of_range = || {
                    let status = value.parse::<i64>().ok().filter(|status| *status != 0)?;
                    Some(Self::failure(format!("exit status {status}")))
                };
                Self::of_exit_status(value).or_else(out_of_range)
            }
            "success" | "ok" | "up" | "healthy" => truth(&word).map(by_verdict),
            "fail" | "failed" | "failure" | "down" => Some(by_verdict(truth(&word) == Some(false))),
            // With no value it may be a flag, or the variable of a script that had no error.
            "error" | "errors" if !word.is_empty() => Some(by_verdict(truth(&word) == Some(false))),
            _ => None,
        }
    }

    pub(super) fn failed() -> Self {
        Self::failure("the job failed".to_owned())
    }

    fn failure(summary: String) -> Self {
        Self::Failure(Failure { exit_status: None, summary })
    }

    /// No number is a state: 0 is success to a shell, and down to Uptime Kuma.
    fn of_state(word: &str) -> Option<Self> {
        match word {
            "up" | "ok" | "success" | "succeeded" | "complete" | "completed" | "done" | "pass"
            | "passed" | "healthy" => Some(Self::SUCCESS),
            "run" | "running" | "start" | "started" | "in_progress" => Some(Self::Start),
            "down" | "fail" | "failed" | "failure" | "error" | "critical" | "timeout"
            | "unhealthy" => Some(Self::failed()),
            _ => None,
        }
    }

    fn of_exit_status(word: &str) -> Option<Self> {
        if word.bytes().all(|byte| byte.is_ascii_digit()) {
            let status = word.parse().ok()?;
            let (exit_status, summary) = (Some(status), format!("exit status {status}"));
            return Some(match status {
                0 => Self::Success { exit_status },
                _ => Self::Failure(Failure { exit_status, summary }),
            });
        }
        // In small letters, only the prefix tells `pipe` or `term` from an ordinary word.
        let capitals = word.to_ascii_uppercase();
        let name = capitals.strip_prefix("SIG").unwrap_or(word);
        let offset = name.strip_prefix("RTMIN").or(name.strip_prefix("RTMAX"));
        let is_real_time = offset.is_some_and(|it| it.is_empty() || it.parse::<i8>().is_ok());
        (is_real_time || PROCESS_SIGNALS.contains(&name))
            .then(|| Self::failure(format!("killed by SIG{name}")))
    }
}

pub(super) fn truth(word: &str) -> Option<bool> {
    match word {
        "1" | "true" | "yes" => Some(true),
        "0" | "false" | "no" | "none" | "null" => Some(false),
        _ => None,
    }
}
