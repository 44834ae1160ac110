fn main() -> std::process::ExitCode {
    joinscope::cli::main()
}
