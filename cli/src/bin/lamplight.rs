fn main() -> std::process::ExitCode {
    lamplight::lamplight::main()
}
