//! Gives a test the rights of root, whoever runs it.

use std::process::Command;

use crate::support::{Ran, Sandbox};

const IS_INSIDE: &str = "LAMPLIGHT_TEST_IS_PRIVILEGED";

/// Runs the calling test again, behind the first of `ways` with which `probe` succeeds. If there is
/// none, it fails with `advice`.
pub fn with_privileges(ways: &[&str], probe: &str, advice: &str, test: impl FnOnce()) {
    if std::env::var_os(IS_INSIDE).is_some() {
        return test();
    }
    let works = |way: &&&str| Sandbox::new().sh(&format!("{way} {probe}")).code == 0;
    let way = ways.iter().find(works).expect(advice);
    let mut again = Command::new("env");
    again.args(way.split(' ')).args(["env", &format!("{IS_INSIDE}=1")]);
    again.arg(format!("PATH={}", std::env::var("PATH").unwrap()));
    again.arg(std::env::current_exe().unwrap());
    let ran = Ran::of(again.args(["--exact", std::thread::current().name().unwrap()]));
    assert!(ran.code == 0 && ran.out.contains(" 1 passed"), "{}{}", ran.out, ran.err);
}
