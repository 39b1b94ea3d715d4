# shellcheck shell=bash
# What `trunk serve` needs.

TRUNK_VERSION=0.21.14

need_trunk() {
  have trunk || conda_program trunk "trunk=$TRUNK_VERSION" ||
    cargo install --locked --debug --root "$TOOLS" "trunk@$TRUNK_VERSION"
}

# Trunk would download wasm-bindgen if the locked version were not on PATH. Call this after
# build_debug, which compiles the library.
link_wasm_bindgen() {
  local version library folder=$TARGET_DIR/bin
  version=$(cargo pkgid wasm-bindgen-cli-support)
  library=$("${DEBUG_BUILD[@]}" --quiet --message-format=json |
    grep -o '[^"]*/libwasm_bindgen_cli_support-[^"]*\.rlib')
  mkdir -p "$folder"
  WASM_BINDGEN_VERSION=${version##*@} rustc scripts/lib/wasm_bindgen.rs --edition 2024 -C linker=cc \
    --extern "wasm_bindgen_cli_support=$library" -L "$(dirname "$library")" -o "$folder/wasm-bindgen"
  PATH=$folder:$PATH
}
