//! One office that real, different users share. They are bare numbers, and need no account.

mod files;
mod keys;

use std::process::Command;

use super::privileges::with_privileges;
use crate::support::{Ran, Sandbox};

/// The server's user. The office's group has the same number, and every user is in it.
const SERVER: u32 = 3000;
const ANN: u32 = 3001;
const BOB: u32 = 3002;
const ROOT: u32 = 0;
/// As root; as anyone who has subordinate ids; and with sudo.
const WAYS: [&str; 3] = ["env", "unshare --map-root-user --map-auto", "sudo -n"];

struct Host(Sandbox);

fn with_users(test: impl FnOnce(&Host)) {
    let probe = format!("setpriv --reuid {BOB} --regid {BOB} --groups {SERVER} true");
    let advice = "this test acts as other users: install setpriv, and allow user namespaces with subordinate ids (uidmap), or sudo with no password";
    with_privileges(&WAYS, &probe, advice, || {
        let sandbox = Sandbox::bare();
        // The build may lie in a home that other users cannot enter.
        sandbox.sh_ok(&format!(
            "chmod 755 .; install -d -m 755 bin home
             for name in lamplight runctl; do
               built=$(command -v $name); ln $built bin || cp $built bin; chmod a+rx bin/$name
             done
             for user in {ROOT} {SERVER} {ANN} {BOB}; do install -d -o $user -m 700 home/$user; done"
        ));
        test(&Host(sandbox));
    });
}

impl Host {
    /// A script of a user who has a group and a home of their own, and is told only of the office.
    fn command(&self, user: u32, script: &str) -> Command {
        let mut command = self.0.program("setpriv");
        command.args(format!("--reuid {user} --regid {user} --groups {SERVER}").split(' '));
        command.args(["sh", "-ec", &format!("PATH=$PWD/bin:$PATH; {script}"), "sh"]);
        command.env_remove("LAMPLIGHT_STATE_DIR").env("LAMPLIGHT_DIR", self.0.path("office"));
        command.env("HOME", self.0.path(format!("home/{user}")));
        command
    }

    fn run(&self, user: u32, script: &str) -> Ran {
        Ran::of(&mut self.command(user, script))
    }

    #[track_caller]
    fn ok(&self, user: u32, script: &str) -> String {
        let ran = self.run(user, script);
        assert_eq!(ran.code, 0, "as {user}, {script}: {}{}", ran.out, ran.err);
        ran.out.trim_end().to_owned()
    }

    fn new_office(&self, owner: u32, mode: &str) {
        self.ok(
            ROOT,
            &format!("rm -rf office; install -d -o {owner} -g {SERVER} -m {mode} office"),
        );
    }
}
