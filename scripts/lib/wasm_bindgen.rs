//! As much of the `wasm-bindgen` command as Trunk uses. The real one takes minutes to compile,
//! while this is linked in a moment against the library that `cli/build.rs` has already needed.

use std::error::Error;

use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn Error>> {
    let mut bindgen = Bindgen::new();
    let mut out_dir = None;
    for argument in std::env::args().skip(1) {
        match argument.split_once('=').unwrap_or((&argument, "")) {
            ("--version", _) => {
                println!("wasm-bindgen {}", env!("WASM_BINDGEN_VERSION"));
                return Ok(());
            }
            ("--out-dir", folder) => out_dir = Some(folder.to_owned()),
            ("--out-name", name) => _ = bindgen.out_name(name),
            ("--target", "web") => _ = bindgen.web(true)?.omit_default_module_path(false),
            ("--no-typescript", _) => _ = bindgen.typescript(false),
            _ if !argument.starts_with('-') => _ = bindgen.input_path(&argument),
            _ => return Err(format!("{argument} is not supported; add it to {}", file!()).into()),
        }
    }
    Ok(bindgen.generate(out_dir.ok_or("--out-dir is missing")?)?)
}
