//! Why a job failed, from what it printed: the last line that says something.

use std::sync::LazyLock;

use glob::Pattern;
use lamplight_shared::wording::cut;

/// In characters.
const LONGEST_CAUSE: usize = 200;
/// A cause further back than this is not worth the search.
const MOST_LINES: usize = 500;

/// Tools that put their name before every line, whether it is news or a trailer.
const PREFIXES: [&str; 4] = ["[runitor]", "npm err!", "npm error", "[error]"];

/// Whole lines, in lower case, that only say that something before them has failed.
const TRAILERS: &[&str] = &[
    // Any wrapper that repeats the exit status.
    "exit status [0-9]*",
    "exit code*[0-9]",
    "signal: *",
    "command exited with *",
    "command terminated with exit code *",
    "*process completed with exit code *",
    "*process exited with *code [0-9]*",
    "*command failed with exit code [0-9]*",
    "error: job failed: exit *",
    "error: recipe * failed *",
    "error: script * exited with code *",
    "task: failed to run task *: exit status *",
    "output truncated*",
    // The Python client of Healthchecks.
    "<traceback object at *>",
    // make and ninja
    "*make*: [*][*][*] [[]*] *",
    "*make*: [*][*][*] waiting for unfinished jobs*",
    "*make*: [*][*][*] deleting file *",
    "*make*: leaving directory *",
    "*make*: entering directory *",
    "*make*: target * not remade because of errors*",
    "*: recipe for target * failed",
    "ninja: build stopped: *",
    "compilation terminated.",
    "[0-9]* error* generated.",
    // yarn and pnpm
    "info visit https://yarnpkg.com/*",
    "elifecycle *",
    "npm notice*",
    "npm warn*",
    // Maven and Gradle
    "-> [[]help *",
    "[[]help *",
    "to see the full stack trace of the errors*",
    "re-run maven using *",
    "for more information about *",
    "build failed in *",
    // The runtimes' own last words.
    "node.js v[0-9]*",
    "note: run with `rust_backtrace=*",
    "error: could not compile *",
    "error: aborting due to *",
    "traceback (most recent call last):",
    "stack trace:",
    "execution halted",
    "thrown in * on line *",
];

/// What npm says around a script's own output.
const NPM_TRAILERS: &[&str] = &[
    "code *",
    "errno *",
    "syscall *",
    "path *",
    "workspace *",
    "location *",
    "in workspace: *",
    "at location: *",
    "command failed",
    "command sh -c *",
    "lifecycle script *",
    "error: command failed",
    "*@* *: `*`",
    "failed at the *",
    "this is probably not a problem with npm*",
    "a complete log of this run *",
    "*/_logs/*",
    "to see a list of scripts*",
    "npm run*",
    "test failed*",
];

/// The lines of a stack trace. Each must be indented, which a sentence such as "at capacity" is not.
const FRAMES: &[&str] = &["at *", "from *:[0-9]*", "... [0-9]* more*", "file \"*\", line *"];

const METERS: &[&str] = &[
    "[0-9]*%|*",
    "*: *[0-9]%|*",
    "*[[]??:??<*",
    "*[0-9]% (*[0-9]/[0-9]*)",
    "*[0-9]% (*[0-9]/[0-9]*), *",
    "*[0-9]%",
    "*[0-9]%...",
    "*[0-9]%*b/s*",
    "*[0-9]%* eta *",
    "*[[][#=][#=>]*]*",
    "*[█━▓]*",
    "% total *% received*",
    "dload *upload *",
    "[0-9]* *:??:?? *:??:?? *",
];

/// At most 200 characters, on one line. `None` if no line says anything.
pub fn of(output: &str) -> Option<String> {
    let text = as_shown(output);
    let mut lines = without_dumps(&text).lines().rev().take(MOST_LINES);
    while let Some(line) = lines.next() {
        // Node.js prints an error's fields after its last frame.
        let is_open = |line: &&str| line.starts_with(' ') && !line.trim_start().starts_with("at ");
        if line == "}" && lines.clone().find(|line| !is_open(line)).is_some_and(opens_fields) {
            lines.find(|line| !is_open(line));
        } else if says_something(line) {
            return Some(cut(
                &line.split_whitespace().collect::<Vec<_>>().join(" "),
                LONGEST_CAUSE,
            ));
        }
    }
    None
}

/// The text as a terminal leaves it: without colour codes, or lines that were written over.
pub fn as_shown(output: &str) -> String {
    fn last_version(line: &str) -> &str {
        line.rsplit('\r').find(|version| !version.trim().is_empty()).unwrap_or_default()
    }
    // Line by line, so that a sequence that is never closed cannot swallow the rest.
    let lines = output.split('\n').map(|line| anstream::adapter::strip_str(line).to_string());
    lines.map(|line| last_version(&line).trim_end().to_owned()).collect::<Vec<_>>().join("\n")
}

/// Go and Rust print their stacks after the message, in lines that no pattern could tell from text.
fn without_dumps(text: &str) -> &str {
    let starts = ["\n\ngoroutine ", "\nstack backtrace:\n", "\nStack backtrace:\n"];
    starts.iter().filter_map(|start| text.find(start)).min().map_or(text, |end| &text[..end])
}

fn opens_fields(line: &str) -> bool {
    line.trim_start().starts_with("at ") && line.ends_with('{')
}

fn says_something(line: &str) -> bool {
    static PATTERNS: LazyLock<[Vec<Pattern>; 4]> = LazyLock::new(|| {
        let compile = |text: &&str| Pattern::new(text).expect("a test compiles each pattern");
        [TRAILERS, NPM_TRAILERS, FRAMES, METERS].map(|texts| texts.iter().map(compile).collect())
    });
    let [trailers, npm_trailers, frames, meters] = &*PATTERNS;
    let lower = cut(line.trim(), 2 * LONGEST_CAUSE).to_lowercase();
    let words = PREFIXES.iter().find_map(|it| lower.strip_prefix(it)).unwrap_or(&lower).trim();
    let is_one_of = |patterns: &[Pattern]| patterns.iter().any(|pattern| pattern.matches(words));
    let is_php_frame = words.strip_prefix('#').is_some_and(|rest| {
        rest.starts_with(|first: char| first.is_ascii_digit()) && rest.ends_with([')', '}'])
    });
    let is_frame = is_php_frame || (line.starts_with([' ', '\t']) && is_one_of(frames));
    // "error: the disk is at 100%" ends as a meter does.
    let complains = ["error", "fail", "fatal", "full"].iter().any(|word| words.contains(word));
    let is_meter = !complains && is_one_of(meters);
    let is_trailer = is_one_of(trailers) || (lower.starts_with("npm ") && is_one_of(npm_trailers));
    let has_words = words.chars().filter(|character| character.is_alphabetic()).nth(1).is_some();
    has_words && !(is_frame || is_meter || is_trailer)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cause_is_the_last_line_that_says_something() {
        for (output, cause) in [
            (
                "Traceback (most recent call last):\n  File \"a.py\", line 1, in <module>\n    d['id']\n    ~^^^^^^\nKeyError: 'id'\n",
                "KeyError: 'id'",
            ),
            ("\x1b[1;31mdisk full\x1b[0m\r\n\x1b[0m\x1b[?25h\n\n", "disk full"),
            ("\x1b]0;never closed\ndisk full", "disk full"),
            ("{\n  \"error\": \"over quota\"\n}\n", "\"error\": \"over quota\""),
            ("disk full\n\n[runitor] exit status 1", "disk full"),
            (
                "disk full\n[runitor] Command exited with code 2\n[runitor] Output truncated",
                "disk full",
            ),
            ("[runitor] exec: \"x\": not found", "[runitor] exec: \"x\": not found"),
            (
                "cp: no space\nmake[1]: *** [Makefile:2: all] Error 1\nmake[1]: Leaving directory '/a'\nmake: *** [all] Error 2\n",
                "cp: no space",
            ),
            (
                "make: *** No rule to make target 'x'.  Stop.",
                "make: *** No rule to make target 'x'. Stop.",
            ),
            (
                "no key\nnpm ERR! code ELIFECYCLE\nnpm ERR! errno 1\nnpm ERR! a@1.0.0 sync: `node a`\nnpm ERR! Exit status 1\nnpm ERR!\nnpm ERR! Failed at the a@1.0.0 sync script.\nnpm ERR! A complete log of this run can be found in:\nnpm ERR!     /h/.npm/_logs/1-debug.log\n",
                "no key",
            ),
            (
                "no key\nnpm error Lifecycle script `sync` failed with error:\nnpm error code 1\nnpm error path /a\nnpm error command failed\nnpm error command sh -c node a\n",
                "no key",
            ),
            (
                "npm error Missing script: \"x\"\nnpm error\nnpm error To see a list of scripts, run:\nnpm error   npm run\n",
                "npm error Missing script: \"x\"",
            ),
            (
                "no key\nerror Command failed with exit code 1.\ninfo Visit https://yarnpkg.com/en/docs/cli/run for documentation about this command.",
                "no key",
            ),
            (
                "Error: ENOENT: no such file\n    at open (node:fs:1:2)\n    at main (a.js:3:4) {\n  errno: -2,\n  code: 'ENOENT'\n}\n\nNode.js v22.1.0\n",
                "Error: ENOENT: no such file",
            ),
            (
                "panic: no key\n\ngoroutine 1 [running]:\nmain.main()\n\t/a/main.go:4 +0x25\nexit status 2\n",
                "panic: no key",
            ),
            (
                "thread 'main' panicked at a.rs:1:1:\nno key\nnote: run with `RUST_BACKTRACE=1` environment variable to display a backtrace\n",
                "no key",
            ),
            (
                "Caused by: java.io.IOException: closed\n\tat a.B.c(B.java:1)\n\t... 3 more\n",
                "Caused by: java.io.IOException: closed",
            ),
            (
                "a.rb:1:in 'x': no key (KeyError)\n\tfrom a.rb:2:in '<main>'\n",
                "a.rb:1:in 'x': no key (KeyError)",
            ),
            (
                "timed out\n 10%|█   | 1/10 [00:01<00:09]\r 40%|████ | 4/10 [00:04<00:06, 1.0it/s]\n",
                "timed out",
            ),
            (
                "timed out\nReceiving objects:  45% (9/20)\n[=====>    ] 5/10\nUploading 45%\n",
                "timed out",
            ),
            (
                "timed out\n  % Total    % Received % Xferd  Average Speed\n   Dload  Upload   Total\n100  12M  100  12M    0     0  5M      0  0:00:02  0:00:02 --:--:--  5M\n",
                "timed out",
            ),
            ("Uploading 45%\rconnection reset\n", "connection reset"),
            ("error: the disk is at 100%", "error: the disk is at 100%"),
            ("<class 'OSError'>\ndisk full\n<traceback object at 0x7fe1>", "disk full"),
            ("at capacity", "at capacity"),
            ("磁盘已满\n-----\n", "磁盘已满"),
        ] {
            assert_eq!(of(output).as_deref(), Some(cause), "{output}");
        }
    }

    #[test]
    fn some_output_has_no_cause() {
        for output in ["", "\n \n", "\x1b[0m", "}\n]", "make: *** [all] Error 1", "42\n"] {
            assert_eq!(of(output), None, "{output}");
        }
    }

    #[test]
    fn a_cause_is_one_short_line_whatever_the_output() {
        let pieces = r"\PC{0,300}|\n|\r|\x1b\[|\x1b\]|\}|    at a \{|\x00|[0-9]{1,3}%";
        let outputs = proptest::collection::vec(pieces, 0..12);
        proptest::proptest!(lamplight_testing::seeded(100), |(pieces in outputs)| {
            let cause = of(&pieces.concat()).unwrap_or_default();
            assert!(cause.chars().count() <= LONGEST_CAUSE && !cause.contains(['\n', '\r', '\x1b']));
        });
    }
}
