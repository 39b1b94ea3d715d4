fn main() -> std::process::ExitCode {
    lamplight::runctl::main()
}
